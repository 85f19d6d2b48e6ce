#include "study/measured.hpp"

#include "host/files.hpp"
#include "host/names.hpp"
#include "study/csv.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace carina::study {
namespace {

constexpr size_t largest_csv_bytes = size_t{4} << 20;
constexpr double most_cycles = 1e15;

/// The column with the earliest of `names`, whatever its case, spaces and punctuation.
std::optional<size_t> find_column(const Record& header, std::initializer_list<const char*> names,
                                  const std::string& path) {
    std::vector<std::string> headings;
    for (const std::string& cell : header.cells) {
        headings.push_back(lower_case(cell));
        std::erase_if(headings.back(), [](char letter) { return letter < 'a' || letter > 'z'; });
    }
    for (const char* name : names) {
        if (std::ranges::count(headings, name) > 1) {
            throw Error(fmt::format("{}:{}: two columns are headed '{}'; keep one", path,
                                    header.line, name));
        }
        if (const auto found = std::ranges::find(headings, name); found != headings.end()) {
            return found - headings.begin();
        }
    }
    return std::nullopt;
}

/// Whether `digits` is 1,234,567 with `mark` for the comma.
bool in_thousands(std::string_view digits, char mark) {
    for (size_t at = 0; at < digits.size(); ++at) {
        if ((digits[at] == mark) != ((digits.size() - at) % 4 == 0)) {
            return false;
        }
    }
    return digits.size() > 4 && digits[0] != mark && digits[0] != '0';
}

double read_cycles(const std::string& cell, char separator, const std::string& where) {
    std::string text = cell;
    for (const char* spacer : {" ", "\u202F", "'", "\u2019", "_"}) {
        text = without(text, spacer);
    }
    for (const char mark : {',', '.'}) {
        const std::string whole = text.substr(0, text.find(mark == ',' ? '.' : ','));
        if (!in_thousands(whole, mark) || text.find_first_of("eE") != std::string::npos) {
            continue;
        }
        // A file whose separator is the comma has no decimal commas.
        if (text == whole && std::ranges::count(text, mark) == 1 &&
            !(mark == ',' && separator == ',')) {
            throw Error(fmt::format("{}: in '{}', the '{}' could mark thousands or decimals; write "
                                    "the cycles as plain digits",
                                    where, cell, mark));
        }
        std::erase(text, mark);
        break;
    }
    std::ranges::replace(text, ',', '.');
    double cycles = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, cycles).ptr != end ||
        !(cycles >= 1 && cycles <= most_cycles)) {
        throw Error(fmt::format("{}: cycles must be a number from 1 to {:g}, not '{}'", where,
                                most_cycles, cell));
    }
    return cycles;
}

/// Unset if no row, when split at `separator`, is a header. Rows above the header are titles.
std::optional<std::vector<Measurement>> read_with(std::string_view text, char separator,
                                                  const std::string& path) {
    const std::vector<Record> records = split_records(text, separator);
    for (auto header = records.begin(); header != records.end(); ++header) {
        const auto network = find_column(*header, {"network", "model", "file", "name"}, path);
        const auto cycles = find_column(
            *header, {"measuredcycles", "cycles", "npucycles", "npuactivecycles", "measured"},
            path);
        if (!network || !cycles) {
            continue;
        }
        if (records.back().open_quote) {
            throw Error(fmt::format("{}:{}: a quote opens in this row and never closes", path,
                                    records.back().line));
        }
        const auto variant = find_column(*header, {"variant", "pipeline"}, path);
        std::vector<Measurement> measurements;
        for (auto record = header + 1; record != records.end(); ++record) {
            const std::string where = fmt::format("{}:{}", path, record->line);
            std::vector<std::string> cells = record->cells;
            if (cells.size() > header->cells.size()) {
                throw Error(fmt::format("{}: this row has {} values and the header has {}; write "
                                        "numbers without '{}', or put them in quotes",
                                        where, cells.size(), header->cells.size(), separator));
            }
            cells.resize(header->cells.size());
            if (!cells[*cycles].empty() && record->cells != header->cells) {
                measurements.push_back({cells[*network], variant ? cells[*variant] : "",
                                        read_cycles(cells[*cycles], separator, where), where});
            }
        }
        return measurements;
    }
    return std::nullopt;
}

} // namespace

std::vector<Measurement> read_measurements(const std::string& path) {
    const Bytes bytes = read_file(path, largest_csv_bytes);
    std::string_view text = bytes.text();
    if (text.find('\0') != std::string_view::npos) {
        throw Error(path + ": this is UTF-16 text or a workbook; save it as CSV in UTF-8");
    }
    text.remove_prefix(text.starts_with("\uFEFF") ? 3 : 0);
    for (const char separator : {',', ';', '\t', '|'}) {
        if (auto measurements = read_with(text, separator, path)) {
            if (measurements->empty()) {
                throw Error(path + ": no row under the header has a count of cycles");
            }
            return *std::move(measurements);
        }
    }
    throw Error(path + ": no row has the headings 'network' and 'cycles'; expected a header such "
                       "as network,variant,cycles");
}

} // namespace carina::study
