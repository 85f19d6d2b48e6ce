#include "cli/parser.hpp"

#include "host/log.hpp"
#include "host/names.hpp"

#include <CLI/CLI.hpp>

namespace carina::cli {
namespace {

std::string last_name(const Flag& flag) {
    return flag.names.substr(flag.names.rfind(',') + 1);
}

const CLI::Option* declare(CLI::App& app, const Flag& flag) {
    if (flag.value.empty() && flag.names.starts_with('-')) {
        return app.add_flag(flag.names)->description(flag.help);
    }
    CLI::Option* option = app.add_option(flag.names)->description(flag.help)->type_name(flag.value);
    switch (flag.count) {
    case Count::Optional: return option->take_last();
    case Count::Required: return option->required();
    case Count::Repeated: return option->take_all();
    case Count::List: break;
    }
    return option->expected(1, -1)->allow_extra_args()->take_all();
}

[[noreturn]] void refuse(const Command& command, const std::string& why) {
    throw UsageError(why + "\nSee `carina " + command.name + " --help`.");
}

} // namespace

std::optional<Arguments> parse(const Command& command, std::vector<std::string> words) {
    if (command.unparsed) {
        return Arguments{{{"", std::move(words)}}};
    }
    std::vector<Flag> flags = command.flags;
    flags.push_back({"-q,--quiet", "", "Print no warnings and no summary."});
    flags.push_back({"-v,--verbose", "", "Log each plugin and stage."});

    CLI::App app(command.summary, "carina " + command.name);
    std::string footer = "Examples:";
    for (const std::string& example : command.examples) {
        footer += "\n  " + example;
    }
    app.footer(command.examples.empty() ? "" : footer)->allow_extras();
    app.set_help_flag("-h,--help", "Print this help.");
    std::vector<const CLI::Option*> options;
    std::vector<std::string> names;
    for (const Flag& flag : flags) {
        options.push_back(declare(app, flag));
        names.push_back(last_name(flag));
    }
    try {
        std::ranges::reverse(words);
        app.parse(words);
    } catch (const CLI::CallForHelp&) {
        std::fputs(app.help().c_str(), stdout);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        refuse(command, error.what());
    }
    for (const std::string& extra : app.remaining()) {
        if (extra != "--") {
            const std::string name = extra.substr(0, extra.find('='));
            refuse(command, extra.starts_with('-')
                                ? "unknown flag '" + name + "'" + suggest(name, names)
                                : "unexpected argument '" + extra + "'");
        }
    }
    Arguments arguments;
    for (size_t i = 0; i < flags.size(); ++i) {
        if (options[i]->count() > 0) {
            arguments.values[names[i]] = options[i]->results();
        }
    }
    return arguments;
}

void set_verbosity(const Arguments& arguments) {
    log::set_verbosity(arguments.has("--quiet")     ? log::Verbosity::Quiet
                       : arguments.has("--verbose") ? log::Verbosity::Verbose
                                                    : log::Verbosity::Normal);
}

} // namespace carina::cli
