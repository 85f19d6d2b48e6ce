#include "config/quantities.hpp"

#include "host/names.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <span>

namespace carina {
namespace {

struct Unit {
    std::string_view name;
    double factor;
};

constexpr double kibi = 1024, mebi = kibi * kibi, gibi = kibi * mebi;
constexpr Unit byte_units[] = {{"", 1},     {"b", 1},     {"bytes", 1},  //
                               {"k", kibi}, {"kb", kibi}, {"kib", kibi}, //
                               {"m", mebi}, {"mb", mebi}, {"mib", mebi}, //
                               {"g", gibi}, {"gb", gibi}, {"gib", gibi}};
constexpr size_t plain_byte_units = 3;
constexpr Unit hertz_units[] = {{"", 1}, {"hz", 1}, {"khz", 1e3}, {"mhz", 1e6}, {"ghz", 1e9}};
constexpr Unit time_units[] = {{"ns", 1e-9},      {"us", 1e-6}, {"\u00b5s", 1e-6},
                               {"\u03bcs", 1e-6}, {"ms", 1e-3}, {"s", 1}};
constexpr Unit rate_units[] = {{"b/s", 1},      {"kb/s", 1e3},       {"mb/s", 1e6},
                               {"gb/s", 1e9},   {"kib/s", kibi},     {"mib/s", mebi},
                               {"gib/s", gibi}, {"mbit/s", 1e6 / 8}, {"gbit/s", 1e9 / 8}};

/// Not a number if `text` is not a number and one of the units.
double read_quantity(const std::string& text, std::span<const Unit> units) {
    double value = 0;
    const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    std::string name = lower_case(rest);
    name.erase(0, name.find_first_not_of(" \u00a0\u202f")); // Data sheets use no-break spaces.
    for (const Unit& unit : units) {
        if (error == std::errc() && unit.name == name) {
            return value * unit.factor;
        }
    }
    return NAN;
}

} // namespace

int64_t read_bytes(const Node& node) {
    const double bytes = read_quantity(node.scalar, byte_units);
    if (!(bytes >= 0 && bytes <= kibi * gibi)) {
        node.expected("a size from 0 to 1024 GiB, such as 393216, 384 KiB or 1.5 MiB");
    }
    // "393.216" may well have a point for its thousands.
    const double unscaled =
        read_quantity(node.scalar, std::span(byte_units).first(plain_byte_units));
    if (unscaled > std::floor(unscaled)) {
        node.expected("a whole number of bytes, or have a unit such as KiB");
    }
    return static_cast<int64_t>(bytes);
}

const Node* unless_none(const Node* node) {
    return node == nullptr || lower_case(node->scalar) == "none" ? nullptr : node;
}

std::optional<int64_t> read_size(const Node* node) {
    return unless_none(node) == nullptr ? std::nullopt : std::optional(read_bytes(*node));
}

double read_hertz(const Node& node) {
    const double hertz = read_quantity(node.scalar, hertz_units);
    if (!(hertz >= 1e4 && hertz <= 1e12)) {
        node.expected("a frequency from 10 kHz to 1000 GHz, such as 500 MHz");
    }
    return hertz;
}

double read_seconds(const Node& node) {
    const double seconds = read_quantity(node.scalar, time_units);
    if (!(seconds >= 0 && seconds <= 1e6)) {
        node.expected("a time with its unit, such as 80 ns or 20 ms");
    }
    return seconds;
}

int read_cycles(const Node& node, double clock_hz, int most) {
    if (!lower_case(node.scalar).ends_with('s') || lower_case(node.scalar).ends_with("cycles")) {
        return static_cast<int>(node.integer(0, most));
    }
    constexpr double rounding_error = 1e-6;
    const double cycles = std::ceil(read_seconds(node) * clock_hz - rounding_error);
    if (cycles > most) {
        node.expected(fmt::format("at most {} cycles of the NPU's clock", most));
    }
    return static_cast<int>(cycles);
}

double read_bytes_per_second(const Node& node) {
    if (node.scalar.ends_with("Mb/s") || node.scalar.ends_with("Gb/s")) {
        node.expected("in MB/s or GB/s for bytes, or in Mbit/s or Gbit/s for bits");
    }
    const double rate = read_quantity(node.scalar, rate_units);
    if (!(rate >= 1e3 && rate <= 1e13)) {
        node.expected("a rate with its unit, such as 400 MB/s or 3.2 GB/s");
    }
    return rate;
}

} // namespace carina
