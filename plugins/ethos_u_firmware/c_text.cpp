#include "c_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace carina::firmware {

std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const unsigned char byte : text) {
        // Two question marks could start a trigraph. An octal escape ends after three digits.
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\' || byte == '?') {
            literal += fmt::format("\\{:03o}", byte);
        } else {
            literal += static_cast<char>(byte);
        }
    }
    return literal + '"';
}

std::string identifier(std::string_view text) {
    std::string name;
    for (const unsigned char byte : text) {
        if (byte <= 'z' && std::isalnum(byte) != 0) {
            name += static_cast<char>(byte);
        } else if (!name.empty() && name.back() != '_') {
            name += '_';
        }
    }
    return name.empty() || std::isdigit(name[0]) != 0 ? "model_" + name : name;
}

std::string upper_case(std::string name) {
    std::ranges::transform(name, name.begin(),
                           [](unsigned char letter) { return std::toupper(letter); });
    return name;
}

std::string number_list(const std::vector<int>& numbers) {
    std::string list;
    for (const int number : numbers) {
        list += fmt::format("{}{}", list.empty() ? "" : ", ", number);
    }
    return list;
}

std::string byte_list(std::span<const uint8_t> bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    constexpr size_t bytes_per_line = 16;
    std::string list;
    list.reserve(bytes.size() * 7);
    for (size_t at = 0; at < bytes.size(); ++at) {
        list += at % bytes_per_line == 0 ? "\n    0x" : " 0x";
        list += {digits[bytes[at] / 16], digits[bytes[at] % 16], ','};
    }
    return bytes.empty() ? "0" : list + '\n';
}

} // namespace carina::firmware
