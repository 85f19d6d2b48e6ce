// Numbers as people read them, and users' text as other programs must not interpret it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace carina::reporting {

/// "1,234,567", rounded.
std::string count_text(double count);
/// "912 B", "384 KiB", "1.27 MiB".
std::string bytes_text(int64_t bytes);
/// "812 µs", "12.3 ms", "1.05 s".
std::string seconds_text(double seconds);
/// "1×96×96×3", or "scalar".
std::string shape_text(const std::vector<int>& shape);

/// Names come from users' files, and must not break a line or steer the terminal.
std::string on_one_line(std::string text);
/// A long name keeps the two ends of its first part, since TensorFlow names a fused operator after
/// all its parts, as "a;b;c". A checksum follows, so that names which differed still do.
std::string short_name(std::string_view name);

/// Safe between tags and in a quoted attribute.
std::string html_text(std::string_view text);
/// One CSV field. A leading ' keeps a spreadsheet from taking it for a formula.
std::string csv_text(std::string_view text);

} // namespace carina::reporting
