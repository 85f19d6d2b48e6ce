// Names that users type, and what to say when one is not known.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace carina {

std::string lower_case(std::string_view text);
/// "a, b, c".
std::string listed(const std::vector<std::string>& names);
/// The end of a message about an unknown name: the nearest of `valid`, if one is near, and all.
std::string suggest(std::string_view name, const std::vector<std::string>& valid);

/// The names of an enumeration's `count` values, in their order.
template <class Enum> std::vector<std::string> names_of(size_t count) {
    std::vector<std::string> names(count);
    for (size_t i = 0; i < count; ++i) {
        names[i] = name_of(static_cast<Enum>(i));
    }
    return names;
}

} // namespace carina
