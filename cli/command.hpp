// A command of the program. Each file in commands/ declares one:
//
//     const Registration registration({.name = "greet", .summary = "Say hello.",
//                                      .flags = {{"--name", "TEXT", "Whom."}}, .run = greet});
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace carina::cli {

/// A command returns one of the first two. The program turns what it throws into the others.
enum ExitCode : int { Success = 0, Failure = 1, BadUsage = 2, OverBudget = 3, PluginFault = 4 };

enum class Count : uint8_t {
    Optional,
    Required,
    Repeated, ///< Any number of times, with one value each time.
    List,     ///< Any number of values after it.
};

struct Flag {
    std::string names; ///< "MODEL" for a positional; else such as "--board" or "-o,--output".
    std::string value; ///< What the help calls its value: "FILE". Empty for a switch.
    std::string help;
    Count count = Count::Optional;
};

/// What the user gave, by each flag's last name: "MODEL", "--output".
struct Arguments {
    std::map<std::string, std::vector<std::string>> values;

    [[nodiscard]] bool has(const std::string& name) const { return values.contains(name); }
    [[nodiscard]] std::string text(const std::string& name, const std::string& unset = "") const;
    [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
    /// Throws `Error` for anything but a whole number in that range.
    [[nodiscard]] int64_t integer(const std::string& name, int64_t unset, int64_t minimum,
                                  int64_t maximum) const;
};

/// Every command also gets --help, --quiet and --verbose.
struct Command {
    std::string name; ///< One word, or two for a command under another: "boards import".
    std::string summary;
    std::vector<std::string> examples; ///< Whole command lines.
    std::vector<Flag> flags;
    bool unparsed = false; ///< It reads its own words, which it finds in `list("")`.
    ExitCode (*run)(const Arguments&) = nullptr;
};

struct Registration {
    explicit Registration(Command command);
};

/// Adds to a command, before or after its registration.
void extend_command(const std::string& name, const std::vector<Flag>& flags,
                    const std::vector<std::string>& examples);

const std::map<std::string, Command>& commands();

} // namespace carina::cli
