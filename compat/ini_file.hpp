// The sections of an .ini file, with the place of every value for error messages.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace carina::compat {

struct IniValue {
    std::string key, text; ///< As written.
    std::string place;     ///< "file:line".
};

struct IniSection {
    std::string name, place;
    std::map<std::string, IniValue> values; ///< By key in lower case.
};

/// Both throw `Error` for a line that is no section, key or comment, and for a key with two values.
std::vector<IniSection> parse_ini(std::string_view text, const std::string& file_name);
std::vector<IniSection> read_ini(const std::string& path);

} // namespace carina::compat
