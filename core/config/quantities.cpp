#include "config/quantities.hpp"

#include "host/names.hpp"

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

double read_hertz(const Node& node) {
    const double hertz = read_quantity(node.scalar, hertz_units);
    if (!(hertz >= 1e4 && hertz <= 1e12)) {
        node.expected("a frequency from 10 kHz to 1000 GHz, such as 500 MHz");
    }
    return hertz;
}

} // namespace carina
