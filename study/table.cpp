#include "study/table.hpp"

#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::study {
namespace {

using reporting::on_one_line;

bool is_numeric(Style style) {
    return style >= Style::Count;
}

std::string for_people(const Cell& cell, Style style) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
        return on_one_line(style == Style::Layer ? text->substr(0, text->find(';', 1)) : *text);
    }
    if (const auto* flag = std::get_if<bool>(&cell)) {
        return *flag ? "yes" : "no";
    }
    const auto* number = std::get_if<double>(&cell);
    if (number == nullptr) {
        return "";
    }
    switch (style) {
    case Style::Decimal: return fmt::format("{:.3f}", *number);
    case Style::Share: return fmt::format("{:.1f}%", *number * 100);
    case Style::Offset: return fmt::format("{:+.1f}%", *number * 100);
    default: return reporting::count_text(*number);
    }
}

std::string for_csv(const Cell& cell, Style style) {
    if (const auto* text = std::get_if<std::string>(&cell)) {
        return reporting::csv_text(*text);
    }
    if (const auto* number = std::get_if<double>(&cell)) {
        return fmt::format("{:.{}f}", *number, style == Style::Count ? 0 : 6);
    }
    const auto* flag = std::get_if<bool>(&cell);
    return flag == nullptr ? "" : *flag ? "true" : "false";
}

size_t letters_in(const std::string& text) {
    return static_cast<size_t>(
        std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

std::string text_of(const Table& table) {
    const Shown shown = show(table);
    std::vector<size_t> widths(shown.columns.size());
    for (const auto& line : shown.lines) {
        for (size_t column = 0; column < line.size(); ++column) {
            widths[column] = std::max(widths[column], letters_in(line[column]));
        }
    }
    std::string text = table.title.empty() ? "\n" : "\n" + on_one_line(table.title) + "\n";
    for (const auto& line : shown.lines) {
        for (size_t column = 0; column < line.size(); ++column) {
            const std::string gap(widths[column] - letters_in(line[column]), ' ');
            text += "  " + (is_numeric(table.columns[shown.columns[column]].style)
                                ? gap + line[column]
                                : line[column] + gap);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

} // namespace

Shown show(const Table& table) {
    Shown shown{.lines = {table.rows.size() + 1, std::vector<std::string>()}};
    std::vector<bool> same_group(table.rows.size(), true);
    for (size_t index = 0; index < table.columns.size(); ++index) {
        const Column& column = table.columns[index];
        const auto empty = [index](const auto& row) { return row[index] == Cell{}; };
        if (column.heading.empty() || std::ranges::all_of(table.rows, empty)) {
            continue;
        }
        shown.columns.push_back(index);
        shown.lines[0].push_back(column.heading);
        for (size_t row = 0; row < table.rows.size(); ++row) {
            const Cell& cell = table.rows[row][index];
            const bool group = column.style == Style::Group;
            if (group && (row == 0 || cell != table.rows[row - 1][index])) {
                same_group[row] = false;
            }
            shown.lines[row + 1].push_back(
                group && same_group[row] ? "" : for_people(cell, column.style));
        }
    }
    return shown;
}

std::string text_of(const Report& report) {
    std::string text = on_one_line(report.title) + "\n";
    for (const Table& table : report.tables) {
        text += table.rows.empty() ? "" : text_of(table);
    }
    text += '\n';
    for (const std::string& note : report.notes) {
        text += on_one_line(note) + "\n";
    }
    return text;
}

std::string csv_of(const Table& table) {
    const auto line_of = [&](const auto& field) {
        std::string line;
        for (size_t index = 0; index < table.columns.size(); ++index) {
            line += table.columns[index].key.empty() ? "" : field(index) + ",";
        }
        line.back() = '\n';
        return line;
    };
    std::string text = line_of([&](size_t index) { return table.columns[index].key; });
    for (const auto& row : table.rows) {
        text +=
            line_of([&](size_t index) { return for_csv(row[index], table.columns[index].style); });
    }
    return text;
}

} // namespace carina::study
