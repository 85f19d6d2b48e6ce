// One self-contained HTML page. Every string given to it is shown as text, never read as markup.
//
//     Page page("A against B", "on corstone-300");
//     page.figures({{"Cycles", count_text(cycles), "modelled"}});
//     page.section("Layers", "What each layer costs.");
//     page.table({{"Name", "Cycles"}, {{{name}, {count_text(cycles), cycles}}}});
//     write(page.html());
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace carina::reporting {

/// A headline number.
struct Figure {
    std::string label, value, detail;
};

/// Colours are indices into the page's palette, which repeats after this many.
inline constexpr int colour_count = 10;

struct Cell {
    std::string text;
    std::optional<double> value; ///< Makes it a number: right-aligned, and sorted by this.
    std::optional<double> bar;   ///< From 0 to 1: the length of a bar beside the text.
    std::optional<int> colour;   ///< Of the bar, or without one, of a dot before the text.
};

/// It sorts by any column, and has a filter if it is long.
struct Table {
    std::vector<std::string> columns;
    std::vector<std::vector<Cell>> rows;
    bool wraps = false; ///< For sentences. Otherwise long text is cut short, with a tooltip.
};

enum class Unit : uint8_t { Count, Bytes };

struct Axis {
    std::string label;
    Unit unit = Unit::Count;
};

struct Point {
    double x = 0, y = 0;
    std::string label; ///< Its tooltip.
};

/// Points on two axes that start at 0, joined by steps that hold each y until the next x.
struct Chart {
    Axis x, y;
    std::vector<Point> points;
    bool against_equality = false; ///< In place of the steps, the line on which x equals y.
};

struct Box {
    double left = 0, right = 0, bottom = 0, top = 0;
    int colour = 0;
    int label = 0; ///< Index into `BoxChart::labels`.
};

struct Marker {
    double at = 0;
    std::string label;
};

struct Key {
    int colour = 0;
    std::string label;
};

/// Rectangles with tooltips, tens of thousands if need be. All of a page's zoom together along x.
struct BoxChart {
    Axis x, y;
    double width = 1, height = 1;   ///< The ends of the axes.
    std::vector<std::string> lanes; ///< If given, they replace the y axis: lane n is n to n + 1.
    std::vector<Box> boxes;
    std::vector<std::string> labels;
    std::vector<Key> legend;
    std::optional<Marker> vertical, horizontal;
};

class Page {
public:
    Page(std::string_view title, std::string_view subtitle);

    void figures(const std::vector<Figure>& figures);
    /// A heading for all that follows.
    void section(std::string_view heading, std::string_view explanation = {});
    void paragraph(std::string_view text);
    void table(const Table& table);
    void chart(const Chart& chart);
    void chart(const BoxChart& chart);

    [[nodiscard]] std::string html() const;

private:
    std::string title_, body_;
};

} // namespace carina::reporting
