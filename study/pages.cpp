#include "study/pages.hpp"

#include "host/names.hpp"
#include "reporting/page.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace carina::study {
namespace {

using reporting::bytes_text;
using reporting::count_text;
using reporting::Page;
using reporting::seconds_text;

/// A page's tables can be sorted, so every row names its groups.
void add_table(Page& page, Table table) {
    if (table.rows.empty()) {
        return;
    }
    for (Column& column : table.columns) {
        column.style = column.style == Style::Group ? Style::Text : column.style;
    }
    const Shown shown = show(table);
    reporting::Table out{.columns = shown.lines[0], .wraps = true};
    for (size_t row = 0; row < table.rows.size(); ++row) {
        auto& cells = out.rows.emplace_back();
        for (size_t column = 0; column < shown.columns.size(); ++column) {
            const auto* value = std::get_if<double>(&table.rows[row][shown.columns[column]]);
            cells.push_back({shown.lines[row + 1][column],
                             value != nullptr ? std::optional(*value) : std::nullopt});
        }
    }
    if (!table.title.empty()) {
        page.section(table.title);
    }
    page.table(out);
}

std::string finish(Page& page, const Report& report) {
    for (const Table& table : report.tables) {
        add_table(page, table);
    }
    for (const std::string& note : report.notes) {
        page.paragraph(note);
    }
    return page.html();
}

/// A bar for each variant, against the slowest of its network.
reporting::Table variant_bars(const Comparison& comparison) {
    reporting::Table table{.columns = {"Network", "Variant", "Cycles", "Time", "SRAM"}};
    for (const std::vector<Case>& cases : comparison.networks) {
        double slowest = 1;
        double largest = 1;
        for (const Case& entry : cases) {
            slowest = std::max(slowest, entry.ran() ? entry.cycles(0) : 0);
            largest = std::max(largest, static_cast<double>(entry.sram_bytes.value_or(0)));
        }
        for (size_t index = 0; index < cases.size(); ++index) {
            const Case& entry = cases[index];
            if (!entry.ran()) {
                continue;
            }
            const int colour = static_cast<int>(index) % reporting::colour_count;
            const double seconds = entry.cycles(0) / entry.clock_hz;
            const auto sram = static_cast<double>(entry.sram_bytes.value_or(0));
            table.rows.push_back(
                {{entry.network},
                 {entry.variant, {}, {}, colour},
                 {count_text(entry.cycles(0)), entry.cycles(0), entry.cycles(0) / slowest, colour},
                 {seconds_text(seconds), seconds},
                 {entry.sram_bytes ? bytes_text(*entry.sram_bytes) : "", sram, sram / largest,
                  colour}});
        }
    }
    return table;
}

/// The layers whose cycles differ most between a variant and the first. Layers go by name, so
/// another compiler's file has none in common with Carina's.
reporting::Table layer_changes(const Comparison& comparison) {
    constexpr size_t most_rows = 200;
    reporting::Table table{
        .columns = {"Network", "Variant", "Layer", "Type", "First variant", "This one", "Change"}};
    for (const std::vector<Case>& cases : comparison.networks) {
        if (!cases[0].ran() || !cases[0].names_layers) {
            continue;
        }
        std::map<std::string, double> base;
        for (const LayerEstimate& layer : cases[0].estimates[0].layers) {
            base.emplace(layer.name, layer.cycles);
        }
        for (auto entry = cases.begin() + 1; entry != cases.end(); ++entry) {
            for (size_t index = 0; entry->ran() && index < entry->estimates[0].layers.size();
                 ++index) {
                const LayerEstimate& layer = entry->estimates[0].layers[index];
                const auto before = base.find(layer.name);
                if (before == base.end() || std::abs(layer.cycles - before->second) < 1) {
                    continue;
                }
                const double change = layer.cycles - before->second;
                table.rows.push_back({{entry->network},
                                      {entry->variant},
                                      {layer.name},
                                      {layer.type},
                                      {count_text(before->second), before->second},
                                      {count_text(layer.cycles), layer.cycles},
                                      {(change > 0 ? "+" : "") + count_text(change), change}});
            }
        }
    }
    std::ranges::stable_sort(table.rows, {},
                             [](const auto& row) { return -std::abs(*row.back().value); });
    table.rows.resize(std::min(table.rows.size(), most_rows));
    return table;
}

reporting::Chart predictions(const Comparison& comparison, size_t judge) {
    reporting::Chart chart{{"Measured cycles"}, {"Predicted cycles"}, {}, true};
    for (const std::vector<Case>& cases : comparison.networks) {
        for (const Case& entry : cases) {
            if (entry.ran() && entry.measured_cycles) {
                const double error = entry.cycles(judge) / *entry.measured_cycles - 1;
                chart.points.push_back(
                    {*entry.measured_cycles, entry.cycles(judge),
                     fmt::format("{}, {}: {:+.1f}%", entry.network, entry.variant, 100 * error)});
            }
        }
    }
    return chart;
}

} // namespace

std::string page_of(const Report& report, const Comparison& comparison) {
    Page page(report.title, "judged by " + listed(comparison.judges));
    page.section("The variants side by side", "By the " + comparison.judges[0] + " model.");
    page.table(variant_bars(comparison));
    if (const reporting::Table changes = layer_changes(comparison); !changes.rows.empty()) {
        page.section("Where they differ", "The cycles of the layers that change most.");
        page.table(changes);
    }
    for (size_t judge = 0; judge < comparison.judges.size(); ++judge) {
        if (const reporting::Chart chart = predictions(comparison, judge); !chart.points.empty()) {
            page.section("Predicted against measured: " + comparison.judges[judge],
                         "A point above the line is predicted to be slower than it is.");
            page.chart(chart);
        }
    }
    return finish(page, report);
}

std::string page_of(const Report& report, const Frontier& frontier) {
    Page page(report.title, "Each point needs more SRAM and less time than the one before.");
    const auto time = [&](const Point& point) {
        return seconds_text(point.cycles / frontier.clock_hz);
    };
    const Point& smallest = frontier.points.front();
    const Point& fastest = frontier.points.back();
    page.figures({{"Smallest", bytes_text(smallest.sram_bytes), "in " + time(smallest)},
                  {"Fastest", time(fastest), "with " + bytes_text(fastest.sram_bytes)}});
    const auto chart_of = [&](const std::vector<Point>& points) {
        reporting::Chart chart{{"SRAM", reporting::Unit::Bytes}, {"Cycles"}};
        for (const Point& point : points) {
            chart.points.push_back(
                {static_cast<double>(point.sram_bytes), point.cycles,
                 fmt::format("{}, {}", bytes_text(point.sram_bytes), time(point))});
        }
        return chart;
    };
    page.section("The frontier");
    page.chart(chart_of(frontier.points));
    if (std::vector<Point> points = frontier.resident_points; !points.empty()) {
        const auto place =
            std::ranges::upper_bound(points, fastest.sram_bytes, {}, &Point::sram_bytes);
        points.insert(place, place == points.begin() ? 1 : 0, fastest);
        page.section("With resident constants", "The SRAM includes them.");
        page.chart(chart_of(points));
    }
    return finish(page, report);
}

} // namespace carina::study
