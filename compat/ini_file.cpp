// inih parses the keys. It is fed a line at a time, because it neither counts lines for its caller
// nor keeps long section names whole.
#include "compat/ini_file.hpp"

#include "host/files.hpp"
#include "host/names.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>
#include <ini.h>

#include <algorithm>

namespace carina::compat {
namespace {

constexpr size_t max_file_bytes = 1 << 20;
constexpr size_t max_line_bytes = INI_MAX_LINE - 3;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// Takes the next line off `text`, and returns it without comment and blanks.
std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
    return trimmed(line.substr(0, line.find_first_of(";#")));
}

IniValue parse_key(std::string_view line, const std::string& place) {
    IniValue value{.place = place};
    const auto keep = [](void* user, const char*, const char* key, const char* text) {
        static_cast<IniValue*>(user)->key = key;
        static_cast<IniValue*>(user)->text = text;
        return 1;
    };
    if (line.size() > max_line_bytes) {
        throw Error(fmt::format("{}: the line is longer than {} bytes", place, max_line_bytes));
    }
    if (ini_parse_string(std::string(line).c_str(), keep, &value) != 0 || value.key.empty()) {
        throw Error(
            fmt::format("{}: expected '[section]' or 'key=value', found {:?}", place, line));
    }
    return value;
}

void add_value(IniSection& section, const IniValue& value) {
    const auto [known, added] = section.values.emplace(lower_case(value.key), value);
    if (!added && known->second.text != value.text) {
        throw Error(fmt::format("{}: {} is '{}' here but '{}' at {}; keep one of them", value.place,
                                value.key, value.text, known->second.text, known->second.place));
    }
}

} // namespace

std::vector<IniSection> parse_ini(std::string_view text, const std::string& file_name) {
    if (text.find('\0') != std::string_view::npos) {
        throw Error(fmt::format("{}: it is binary or UTF-16; expected an .ini file saved as UTF-8",
                                file_name));
    }
    if (text.starts_with(byte_order_mark)) {
        text.remove_prefix(byte_order_mark.size());
    }
    std::vector<IniSection> sections;
    std::map<std::string_view, size_t> index_by_name;
    size_t current = 0;
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = take_line(text);
        if (line.empty()) {
            continue;
        }
        const std::string place = fmt::format("{}:{}", file_name, number);
        if (line.starts_with('[') && line.ends_with(']')) {
            const std::string_view name = trimmed(line.substr(1, line.size() - 2));
            current = index_by_name.try_emplace(name, sections.size()).first->second;
            if (current == sections.size()) {
                sections.push_back({std::string(name), place});
            }
            continue;
        }
        const IniValue value = parse_key(line, place);
        if (sections.empty()) {
            throw Error(fmt::format("{}: {} stands before any [section]", place, value.key));
        }
        add_value(sections[current], value);
    }
    return sections;
}

std::vector<IniSection> read_ini(const std::string& path) {
    return parse_ini(read_file(path, max_file_bytes).text(), path);
}

} // namespace carina::compat
