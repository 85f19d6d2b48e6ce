// Splitting CSV text into rows and cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace carina::study {

struct Record {
    int line = 1;                   ///< On which it starts.
    std::vector<std::string> cells; ///< Trimmed. The last is not empty.
    bool open_quote = false;        ///< It runs to the end of the text.
};

/// RFC 4180, with any line ending. Comments, and rows without a value, are left out.
std::vector<Record> split_records(std::string_view text, char separator);

/// `text` with every `part` taken out.
std::string without(std::string_view text, std::string_view part);

} // namespace carina::study
