// Tables are plain HTML. A chart is a <figure> that page.js draws: its numbers are JSON in an
// attribute, and its words are escaped elements, so that no text ever lies inside a script.
#include "reporting/page.hpp"

#include "page_assets.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::reporting {
namespace {

constexpr size_t rows_without_filter = 12;

std::string number(double value) {
    return fmt::format("{:.10g}", std::isfinite(value) ? value : 0);
}

std::string dot(int colour) {
    return fmt::format(R"(<i class="dot" style="--c:var(--c{});"></i>)", colour % colour_count);
}

std::string cell_html(const Cell& cell) {
    std::string mark;
    if (cell.bar) {
        mark = fmt::format(R"(<i class="bar" style="--c:var(--c{});--w:{:.1f}%"></i>)",
                           cell.colour.value_or(0) % colour_count,
                           std::clamp(*cell.bar, 0.0, 1.0) * 100);
    } else if (cell.colour) {
        mark = dot(*cell.colour);
    }
    if (cell.value) {
        return fmt::format(R"(<td data-value="{}">{}{})", number(*cell.value), html_text(cell.text),
                           mark);
    }
    return fmt::format("<td>{}{}", mark, html_text(cell.text));
}

std::string list_html(std::string_view role, const std::vector<std::string>& items) {
    std::string html = fmt::format(R"(<ol hidden class="{}">)", role);
    for (const std::string& item : items) {
        html += fmt::format("<li>{}</li>", html_text(item));
    }
    return html + "</ol>";
}

std::string legend_html(const std::vector<Key>& legend) {
    std::string html = "<figcaption>";
    for (const Key& key : legend) {
        html += fmt::format("<span>{}{}</span>", dot(key.colour), html_text(key.label));
    }
    return html + "</figcaption>";
}

std::string axis_attributes(char name, const Axis& axis) {
    return fmt::format(R"( data-{0}-label="{1}" data-{0}-unit="{2}")", name, html_text(axis.label),
                       axis.unit == Unit::Bytes ? "bytes" : "count");
}

std::string marker_attributes(char name, const std::optional<Marker>& marker) {
    return marker ? fmt::format(R"( data-{0}-mark="{1}" data-{0}-mark-label="{2}")", name,
                                number(marker->at), html_text(marker->label))
                  : "";
}

void append_item(std::string& list, std::string_view item) {
    list += list.empty() ? "" : ",";
    list += item;
}

} // namespace

Page::Page(std::string_view title, std::string_view subtitle)
    : title_(html_text(title)),
      body_(fmt::format("<header><h1>{}</h1><p>{}</p></header>\n", title_, html_text(subtitle))) {}

void Page::figures(const std::vector<Figure>& figures) {
    body_ += R"(<dl class="figures">)";
    for (const Figure& figure : figures) {
        body_ += fmt::format("<div><dt>{}<dd><b>{}</b>{}</div>", html_text(figure.label),
                             html_text(figure.value), html_text(figure.detail));
    }
    body_ += "</dl>\n";
}

void Page::section(std::string_view heading, std::string_view explanation) {
    body_ += fmt::format("<h2>{}</h2>\n", html_text(heading));
    if (!explanation.empty()) {
        paragraph(explanation);
    }
}

void Page::paragraph(std::string_view text) {
    body_ += fmt::format("<p>{}</p>\n", html_text(text));
}

void Page::table(const Table& table) {
    body_ += R"(<div class="table">)";
    if (table.rows.size() > rows_without_filter) {
        body_ += R"(<input type="search" placeholder="Filter" aria-label="Filter the rows">)";
    }
    body_ += fmt::format(R"(<div class="rows"><table class="{}"><thead><tr>)",
                         table.wraps ? "wraps" : "clips");
    for (size_t column = 0; column < table.columns.size(); ++column) {
        const bool numeric = std::ranges::any_of(table.rows, [&](const std::vector<Cell>& row) {
            return column < row.size() && row[column].value;
        });
        body_ += fmt::format("<th{}><button>{}</button>", numeric ? R"( class="number")" : "",
                             html_text(table.columns[column]));
    }
    body_ += "<tbody>";
    for (const std::vector<Cell>& row : table.rows) {
        body_ += "<tr>";
        for (const Cell& cell : row) {
            body_ += cell_html(cell);
        }
    }
    body_ += "</table></div></div>\n";
}

void Page::chart(const Chart& chart) {
    std::string points;
    std::vector<std::string> labels;
    for (const Point& point : chart.points) {
        append_item(points,
                    fmt::format("[{},{},{}]", number(point.x), number(point.y), labels.size()));
        labels.push_back(point.label);
    }
    body_ += fmt::format(R"(<figure{}{}{} data-points="[{}]"><canvas></canvas>{}</figure>)",
                         axis_attributes('x', chart.x), axis_attributes('y', chart.y),
                         chart.against_equality ? " data-equality" : "", points,
                         list_html("labels", labels));
}

void Page::chart(const BoxChart& chart) {
    std::string boxes;
    for (const Box& box : chart.boxes) {
        append_item(boxes, fmt::format("[{},{},{},{},{},{}]", number(box.left), number(box.right),
                                       number(box.bottom), number(box.top),
                                       box.colour % colour_count, box.label));
    }
    body_ += fmt::format(
        R"(<figure{}{}{}{} data-size="[{},{}]" data-boxes="[{}]"><canvas></canvas>{}{}{}</figure>)",
        axis_attributes('x', chart.x), axis_attributes('y', chart.y),
        marker_attributes('x', chart.vertical), marker_attributes('y', chart.horizontal),
        number(chart.width), number(chart.height), boxes, list_html("labels", chart.labels),
        list_html("lanes", chart.lanes), legend_html(chart.legend));
}

std::string Page::html() const {
    return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{} · Carina</title>
<style>{}</style>
<main>
{}</main>
<script>{}</script>
</html>
)",
                       title_, page_style, body_, page_script);
}

} // namespace carina::reporting
