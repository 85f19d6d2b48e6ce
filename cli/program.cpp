// Finds the command, runs it, and turns what it throws into a message and a code.
#include "cli/program.hpp"

#include "cli/parser.hpp"
#include "cli/threads.hpp"
#include "host/loader.hpp"
#include "host/names.hpp"

#include <fmt/core.h>

#include <cstring>

namespace carina::cli {
namespace {

void print_help() {
    fmt::print("Carina compiles quantised neural networks for NPUs.\n"
               "Usage: carina COMMAND [ARGUMENTS]\n\nCommands:\n");
    for (const auto& [name, command] : commands()) {
        fmt::print("  {:<15}{}\n", name, command.summary);
    }
    fmt::print(
        "\nExamples:\n"
        "  carina compile model.tflite --board himax-we2 --sram-budget 384KiB\n"
        "  carina verify model.tflite model_carina.tflite\n\n"
        "`carina COMMAND --help` describes a command; `carina --version` gives the version.\n"
        "Exit codes: 0 success, 1 bad input or a failed check, 2 a wrong command line,\n"
        "3 over the SRAM budget, 4 a missing or faulty plugin.\n");
}

/// Takes the command's name off the front of `words`.
const Command& take_command(std::vector<std::string>& words) {
    std::vector<std::string> names;
    for (const auto& [name, command] : commands()) {
        names.push_back(name);
    }
    const bool nested = words.size() > 1 && commands().contains(words[0] + " " + words[1]);
    const std::string name = nested ? words[0] + " " + words[1] : words[0];
    if (!commands().contains(name)) {
        throw UsageError(fmt::format("unknown command '{}'{}", name, suggest(name, names)));
    }
    words.erase(words.begin(), words.begin() + (nested ? 2 : 1));
    return commands().at(name);
}

ExitCode run(const std::string& program, std::vector<std::string> words) {
    // Under the name carina-X, the program is the command X.
    const std::string name = program.substr(program.rfind('/') + 1), prefix = "carina-";
    if (name.starts_with(prefix) && commands().contains(name.substr(prefix.size()))) {
        words.insert(words.begin(), name.substr(prefix.size()));
    }
    if (words.empty()) {
        throw UsageError("no command is given; `carina --help` lists them");
    }
    if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
        if (words.size() == 1) {
            print_help();
            return Success;
        }
        words.erase(words.begin());
        words.emplace_back("--help");
    }
    if (words[0] == "--version") {
        fmt::print("carina {}\n", CARINA_VERSION);
        return Success;
    }
    const Command& command = take_command(words);
    const std::optional<Arguments> arguments = parse(command, std::move(words));
    if (!arguments) {
        return Success;
    }
    set_verbosity(*arguments);
    limit_threads(*arguments);
    return command.run(*arguments);
}

} // namespace

Outcome run_program(std::vector<std::string> words) {
    try {
        const ExitCode code = run(words.at(0), {words.begin() + 1, words.end()});
        if (std::fflush(stdout) != 0) {
            throw Error(fmt::format("cannot write the results: {}", std::strerror(errno)));
        }
        return {code};
    } catch (const UsageError& error) {
        return {BadUsage, error.what()};
    } catch (const BudgetError& error) {
        return {OverBudget, error.what(), error.needed_bytes};
    } catch (const PluginError& error) {
        return {PluginFault, error.what()};
    } catch (...) {
        return {Failure, current_exception_message()};
    }
}

} // namespace carina::cli
