#include "ethos_u/instruments/trace_builder.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

/// Weeks of work for the largest accelerator. It keeps counts of operations and cycles in 63 bits.
constexpr double max_operations = 1e15;

} // namespace

/// The host knows better where a region above the cache lies, if the file is Carina's.
Memory memory_of(int region) {
    return region == region::constants ? Memory::Constants
           : region == region::cache   ? Memory::Cache
                                       : Memory::Arena;
}

Access access_of(const FeatureMap& map) {
    return {.memory = memory_of(map.region),
            .layout = map.bricks ? Layout::Bricks : Layout::Dense,
            .element_bytes = map.element_bytes,
            .shape = {1, map.height, map.width, map.depth},
            .stride_y = map.stride_y,
            .stride_x = map.stride_x,
            .region = region::to_host(map.region)};
}

Kernel kernel_of(const Window& window) {
    return {.height = window.y.taps(),
            .width = window.x.taps(),
            .stride_y = window.y.stride,
            .stride_x = window.x.stride,
            .dilation_y = window.y.dilation,
            .dilation_x = window.x.dilation,
            .pad_top = window.y.pad_before,
            .pad_left = window.x.pad_before,
            .upscale = window.upscale};
}

TraceBuilder::TraceBuilder(size_t stream_bytes)
    : stream_bytes_(static_cast<int64_t>(stream_bytes)) {
    constexpr size_t usual_bytes_per_event = 40;
    trace_.reserve(stream_bytes / usual_bytes_per_event);
}

void TraceBuilder::count_work(int64_t offset, const Window& window, int64_t outputs,
                              int summed_channels) {
    const double positions = static_cast<double>(window.y.span) * window.x.span;
    if (positions > max_window_positions) {
        throw Error(
            fmt::format("command at {:#x}: the kernel spans {}x{}; the limit is {} positions",
                        offset, window.y.span, window.x.span, max_window_positions));
    }
    operations_ += static_cast<double>(outputs) * positions * summed_channels;
    if (operations_ > max_operations) {
        throw Error(fmt::format(
            "command at {:#x}: the stream asks for more than the {:g} operations that can be timed",
            offset, max_operations));
    }
}

void TraceBuilder::add(int64_t offset, Event event) {
    const int64_t end = offset + 4;
    event.command_bytes = static_cast<int>(end - fetched_);
    trace_.push_back(std::move(event));
    fetched_ = end;
}

Trace TraceBuilder::finish() && {
    if (!trace_.empty()) {
        trace_.back().command_bytes += static_cast<int>(stream_bytes_ - fetched_);
    }
    return std::move(trace_);
}

} // namespace carina::ethos_u::decoded
