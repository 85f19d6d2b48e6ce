#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::reporting {
namespace {

std::string three_digits(double value, std::string_view unit) {
    return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

} // namespace

std::string count_text(double count) {
    std::string text = fmt::format("{:.0f}", std::abs(count));
    for (auto at = std::ssize(text) - 3; at > 0; at -= 3) {
        text.insert(at, 1, ',');
    }
    return count <= -0.5 ? '-' + text : text;
}

std::string bytes_text(int64_t bytes) {
    constexpr double kibi = 1024;
    const auto value = static_cast<double>(bytes);
    if (value < kibi) {
        return fmt::format("{} B", bytes);
    }
    return value < kibi * kibi ? fmt::format("{:.4g} KiB", value / kibi)
                               : fmt::format("{:.4g} MiB", value / (kibi * kibi));
}

std::string seconds_text(double seconds) {
    if (seconds < 1e-3) {
        return three_digits(seconds * 1e6, "µs");
    }
    return seconds < 1 ? three_digits(seconds * 1e3, "ms") : three_digits(seconds, "s");
}

std::string shape_text(const std::vector<int>& shape) {
    std::string text;
    for (const int size : shape) {
        text += fmt::format("{}{}", text.empty() ? "" : "×", size);
    }
    return text.empty() ? "scalar" : text;
}

std::string on_one_line(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
    return text;
}

std::string short_name(std::string_view name) {
    constexpr size_t longest = 80, head_bytes = 24, tail_bytes = 44;
    if (name.size() <= longest) {
        return on_one_line(std::string(name));
    }
    uint32_t checksum = 0;
    for (const unsigned char byte : name) {
        checksum = (checksum + byte) * 0x9E3779B1;
    }
    std::string part(name.substr(0, name.find(';', 1)));
    const auto letter_at = [&](size_t at) { // A letter of UTF-8 is not cut in two.
        while (at > 0 && (part[at] & 0xC0) == 0x80) {
            --at;
        }
        return at;
    };
    if (part.size() > head_bytes + tail_bytes + 3) {
        part = part.substr(0, letter_at(head_bytes)) + "..." +
               part.substr(letter_at(part.size() - tail_bytes));
    }
    return fmt::format("{}~{:06x}", on_one_line(part), checksum >> 8);
}

std::string html_text(std::string_view text) {
    std::string html;
    for (const char character : text) {
        if (std::string_view("&<>\"'").find(character) != std::string_view::npos) {
            html += fmt::format("&#{};", static_cast<int>(character));
        } else if (character != '\n' && static_cast<unsigned char>(character) < ' ') {
            html += ' ';
        } else {
            html += character;
        }
    }
    return html;
}

std::string csv_text(std::string_view text) {
    const size_t first = text.find_first_not_of(" \t\r\n");
    const bool formula = first != std::string_view::npos && text.find_first_of("=+-@") == first;
    // Spreadsheets also split at semicolons and tabs, by locale.
    const bool quoted = formula || text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
    std::string field = formula ? "'" : "";
    for (const char character : text) {
        field.append(character == '"' ? 2 : 1, character == '\0' ? ' ' : character);
    }
    return quoted ? '"' + field + '"' : field;
}

} // namespace carina::reporting
