// The results of a study as tables, which print as text, CSV or JSON.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace carina::study {

using Cell = std::variant<std::monostate, std::string, double, bool>;

enum class Style : uint8_t {
    Text,
    Group,   ///< Text that people are shown only where it, or a group to its left, changes.
    Layer,   ///< People are shown the first of the names that a converter has joined with ";".
    Count,   ///< A whole number.
    Decimal, ///< Three places.
    Share,   ///< A fraction, which people are shown in per cent.
    Offset,  ///< The same, with its sign.
};

struct Column {
    std::string key;     ///< In CSV and JSON; empty: only for people.
    std::string heading; ///< For people; empty: only in CSV and JSON.
    Style style = Style::Text;
};

struct Table {
    std::string key, title;
    std::vector<Column> columns;
    std::vector<std::vector<Cell>> rows;
};

struct Report {
    std::string title;
    std::vector<std::pair<std::string, Cell>> facts; ///< The first fields of the JSON.
    std::vector<Table> tables;
    std::vector<std::string> notes;
};

/// The version of every JSON document that a study writes.
inline constexpr int format_version = 1;
inline constexpr const char* modelled_note =
    "Cycles are the NPU's, and modelled. CPU operators are not timed.";

/// A table as people see it: the headings, then the rows. Columns without values are left out.
struct Shown {
    std::vector<size_t> columns; ///< The index of each in the table.
    std::vector<std::vector<std::string>> lines;
};
Shown show(const Table& table);

/// Leaves out the tables that have no rows.
std::string text_of(const Report& report);
std::string csv_of(const Table& table);

} // namespace carina::study
