#include "ethos_u55_u65/decoder/trace.hpp"

#include "ethos_u/instruments/trace_builder.hpp"
#include "ethos_u55_u65/decoder/stream_reader.hpp"

namespace carina::ethos_u::decoded {
namespace {

Job describe(const KernelOperation& kernel) {
    const FeatureMap& ofm = kernel.ofm;
    return {.kind = kernel.kind,
            .kernel = kernel_of(kernel),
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
            .accumulators_start = kernel.ab_start,
            .weight_region = region::to_host(kernel.weights[0].region),
            .scale_region = region::to_host(kernel.scales[0].region)};
}

Transfer describe(const DmaOperation& dma) {
    return {.from = memory_of(dma.source.region),
            .to = dma.to_shram ? Memory::Internal : memory_of(dma.destination.region),
            .size_bytes = dma.source.length,
            .from_region = region::to_host(dma.source.region),
            .to_region = dma.to_shram ? 0 : region::to_host(dma.destination.region)};
}

Wait describe(const WaitOperation& wait) {
    return {.for_transfers = wait.for_dma, .remaining = wait.remaining};
}

} // namespace

Trace trace_of(const Payload& payload) {
    TraceBuilder trace(payload.stream.size());
    Findings findings;
    StreamReader reader(payload, findings);
    while (const Operation* operation = reader.next()) {
        if (const auto* kernel = std::get_if<KernelOperation>(&operation->what)) {
            trace.count_work(operation->offset, *kernel, kernel->ofm.elements(),
                             sums_depth(kernel->kind) ? kernel->ifm.depth : 1);
        }
        std::visit([&](const auto& what) { trace.add(operation->offset, {describe(what)}); },
                   operation->what);
    }
    findings.refuse(Rule::BadCommand);
    return std::move(trace).finish();
}

} // namespace carina::ethos_u::decoded
