#include "study/csv.hpp"

#include <algorithm>

namespace carina::study {
namespace {

std::string trimmed(std::string_view cell) {
    std::string text = without(cell, "\u00A0");
    text.erase(text.find_last_not_of(" \t") + 1);
    return text.erase(0, text.find_first_not_of(" \t"));
}

/// Takes one row off `text`, and adds its lines to `line`.
Record take_record(std::string_view& text, char separator, int& line) {
    Record record{.line = line, .cells = {""}};
    bool& quoted = record.open_quote;
    while (!text.empty()) {
        const char letter = text.front();
        text.remove_prefix(1);
        const bool ends_line = letter == '\n' || (letter == '\r' && !text.starts_with('\n'));
        std::string& cell = record.cells.back();
        line += ends_line ? 1 : 0;
        if (quoted && letter == '"' && text.starts_with('"')) {
            cell += letter;
            text.remove_prefix(1);
        } else if (letter == '"' && (quoted || cell.empty())) {
            quoted = !quoted;
        } else if (!quoted && letter == separator) {
            record.cells.emplace_back();
        } else if (!quoted && ends_line) {
            break;
        } else if (letter != '\r' && (letter != ' ' || !cell.empty())) {
            cell += letter;
        }
    }
    return record;
}

} // namespace

std::vector<Record> split_records(std::string_view text, char separator) {
    std::vector<Record> records;
    for (int line = 1; !text.empty();) {
        Record record = take_record(text, separator, line);
        std::ranges::transform(record.cells, record.cells.begin(), trimmed);
        while (!record.cells.empty() && record.cells.back().empty()) {
            record.cells.pop_back();
        }
        if (!record.cells.empty() && (record.open_quote || !record.cells[0].starts_with('#'))) {
            records.push_back(std::move(record));
        }
    }
    return records;
}

std::string without(std::string_view text, std::string_view part) {
    std::string kept;
    for (size_t at = 0; at < text.size();) {
        const size_t next = std::min(text.find(part, at), text.size());
        kept += text.substr(at, next - at);
        at = next + part.size();
    }
    return kept;
}

} // namespace carina::study
