// A component's options: declared by the plugin, checked by the host before any work.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace carina {

/// An option has the type of its default.
using OptionValue = std::variant<bool, int64_t, double, std::string, std::vector<std::string>>;

struct OptionSpec {
    std::string name;
    OptionValue default_value;
    std::string help;
    std::vector<std::string> choices; ///< If not empty, the only values, as the user writes them.
    std::optional<double> minimum, maximum;
    /// A list of operator types or names: the host warns of a type that the model lacks.
    bool names_operators = false;
    /// The path of a file, or a list of them, that the component reads: no output replaces it.
    bool names_files = false;
};

/// A valid value for every declared option. Asking for any other name or type throws `Error`.
struct Options {
    std::vector<std::pair<std::string, OptionValue>> values;

    [[nodiscard]] bool flag(std::string_view name) const;
    [[nodiscard]] int64_t integer(std::string_view name) const;
    [[nodiscard]] double number(std::string_view name) const;
    [[nodiscard]] const std::string& text(std::string_view name) const;
    [[nodiscard]] const std::vector<std::string>& list(std::string_view name) const;
};

} // namespace carina
