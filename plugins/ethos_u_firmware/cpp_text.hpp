// Values spelled as C++.
#pragma once

#include <carina/values.hpp>

#include <string>

namespace carina::firmware {

/// A literal of plain ASCII that stands for exactly these bytes. It is also safe in a // comment.
std::string string_literal(std::string_view text);
/// `text` with whatever may not stand in a name replaced.
std::string identifier(std::string_view text);
/// The lines between the braces of an array; never none.
std::string byte_list(std::span<const uint8_t> bytes);

} // namespace carina::firmware
