#include "ethos_u55_u65/decoder/trace.hpp"

#include "ethos_u55_u65/decoder/stream_reader.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

/// Weeks of work for the largest accelerator. It keeps counts of operations and cycles in 63 bits.
constexpr double max_operations = 1e15;

/// Regions above the cache hold separate inputs and outputs, which lie beside the arena.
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
            .stride_x = map.stride_x};
}

Job describe(const KernelOperation& kernel) {
    const FeatureMap& ofm = kernel.ofm;
    return {.kind = kernel.kind,
            .kernel = {.height = kernel.y.taps(),
                       .width = kernel.x.taps(),
                       .stride_y = kernel.y.stride,
                       .stride_x = kernel.x.stride,
                       .dilation_y = kernel.y.dilation,
                       .dilation_x = kernel.x.dilation,
                       .pad_top = kernel.y.pad_before,
                       .pad_left = kernel.x.pad_before,
                       .upscale = kernel.upscale},
            .input = access_of(kernel.ifm),
            .output = access_of(ofm),
            .second = kernel.reads_ifm2 ? std::optional(access_of(kernel.ifm2)) : std::nullopt,
            .block = {.height = kernel.block_height,
                      .width = kernel.block_width,
                      .depth = kernel.block_depth,
                      .order = kernel.part_kernel_first ? part_kernel_first : depth_first},
            .weight_memory = memory_of(kernel.weights[0].region),
            .scale_memory = memory_of(kernel.scales[0].region),
            .weight_bytes = kernel.weights[0].length + kernel.weights[1].length,
            .scale_bytes = kernel.scales[0].length + kernel.scales[1].length,
            .accumulator_bits =
                kernel.accumulator == code::Accumulator::Bits40 && !is_elementwise(kernel.kind)
                    ? 40
                    : 32,
            .table = kernel.activation != code::Activation::None,
            .clamps = ofm.element_bytes < 4 &&
                      (kernel.clamp_min > ofm.lowest() || kernel.clamp_max < ofm.highest()),
            .wide_scaling = kernel.scale_mode != code::ScaleMode::Both16,
            .overlap_blocks = kernel.block_dependency,
            .input_buffers_end = kernel.ib_end,
            .accumulators_start = kernel.ab_start};
}

Transfer describe(const DmaOperation& dma) {
    return {.from = memory_of(dma.source.region),
            .to = dma.to_shram ? Memory::Internal : memory_of(dma.destination.region),
            .size_bytes = dma.source.length};
}

Wait describe(const WaitOperation& wait) {
    return {.for_transfers = wait.for_dma, .remaining = wait.remaining};
}

/// A stream that breaks rules can still be timed, but a corrupt size must not stall or overflow a
/// model. Returns `operations` with the kernel's own added.
double count_work(const KernelOperation& kernel, int64_t offset, double operations) {
    const double positions = static_cast<double>(kernel.y.span) * kernel.x.span;
    if (positions > max_window_positions) {
        throw Error(
            fmt::format("command at {:#x}: the kernel spans {}x{}; the limit is {} positions",
                        offset, kernel.y.span, kernel.x.span, max_window_positions));
    }
    operations += static_cast<double>(kernel.ofm.elements()) * positions *
                  (sums_depth(kernel.kind) ? kernel.ifm.depth : 1);
    if (operations > max_operations) {
        throw Error(fmt::format(
            "command at {:#x}: the stream asks for more than the {:g} operations that can be timed",
            offset, max_operations));
    }
    return operations;
}

} // namespace

Trace trace_of(const Payload& payload) {
    constexpr size_t usual_bytes_per_event = 40;
    Trace trace;
    trace.reserve(payload.stream.size() / usual_bytes_per_event);
    Findings findings;
    StreamReader reader(payload, findings);
    int64_t fetched = 0;
    double operations = 0;
    while (const Operation* operation = reader.next()) {
        if (const auto* kernel = std::get_if<KernelOperation>(&operation->what)) {
            operations = count_work(*kernel, operation->offset, operations);
        }
        const int64_t end = operation->offset + 4;
        const auto bytes = static_cast<int>(end - fetched);
        std::visit(
            [&](const auto& what) {
                trace.push_back({describe(what), bytes});
            },
            operation->what);
        fetched = end;
    }
    findings.refuse(Rule::BadCommand);
    if (!trace.empty()) {
        trace.back().command_bytes += static_cast<int>(std::ssize(payload.stream) - fetched);
    }
    return trace;
}

} // namespace carina::ethos_u::decoded
