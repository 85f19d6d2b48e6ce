#include <carina/workload.hpp>

#include <array>

namespace carina {

std::string_view name_of(TaskKind kind) {
    static constexpr std::array<std::string_view, 16> names{
        "convolution", "depthwise",  "max-pool",   "average-pool", "reduce-sum",
        "multiply",    "add",        "subtract",   "minimum",      "maximum",
        "shift-right", "shift-left", "leaky-relu", "abs",          "count-leading-zeros",
        "cpu"};
    return names[index_of(kind)];
}

std::string_view name_of(Layout layout) {
    static constexpr std::array<std::string_view, layout_count> names{"dense", "bricks"};
    return names[index_of(layout)];
}

} // namespace carina
