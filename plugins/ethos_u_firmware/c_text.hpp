// Values spelled as C, which C++ reads alike.
#pragma once

#include <carina/values.hpp>

#include <string>

namespace carina::firmware {

/// A literal of plain ASCII that stands for exactly these bytes. It is also safe in a // comment.
std::string string_literal(std::string_view text);
/// `text` with whatever may not stand in a name replaced.
std::string identifier(std::string_view text);
std::string upper_case(std::string name);
/// "1, 96, 96, 3".
std::string number_list(const std::vector<int>& numbers);
/// The lines between the braces of an array; never none.
std::string byte_list(std::span<const uint8_t> bytes);

} // namespace carina::firmware
