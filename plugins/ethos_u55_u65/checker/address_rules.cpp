// Where one operation may read and write.
#include "ethos_u55_u65/checker/operation_rules.hpp"
#include "ethos_u55_u65/decoder/filter.hpp"

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

constexpr int dma_alignment = 16;

void check_streams(const Accelerator& accelerator, const RegionSizes& sizes,
                   const KernelOperation& kernel, const Footprint& output, Findings& findings) {
    for (int core = 0; core < accelerator.cores; ++core) {
        const Extent &weights = kernel.weights[core], &scales = kernel.scales[core];
        const int channels = channels_of_core(accelerator, kernel.ofm.depth, core);
        const int scale_bytes = round_up(channels * scale_record_bytes, stream_alignment);
        if (scales.length != scale_bytes || (weights.length == 0) != (channels == 0)) {
            findings.add(Rule::StreamLength,
                         fmt::format("core {} has {} bytes of weights and {} of scales, but its {} "
                                     "channels take {} bytes of scales",
                                     core, weights.length, scales.length, channels, scale_bytes));
        }
        for (const auto& [what, stream] :
             {std::pair{"weight stream", weights}, std::pair{"scale stream", scales}}) {
            check_stream(sizes, what, stream, output, findings);
        }
    }
}

void check_overlap(const KernelOperation& kernel, const Footprint& output, std::string_view what,
                   const FeatureMap& input, const Footprint& bytes, Findings& findings) {
    const bool pointwise =
        is_elementwise(kernel.kind) || (!has_weights(kernel.kind) && kernel.y.span == 1 &&
                                        kernel.x.span == 1 && kernel.upscale == Upscale::None);
    if (output.meets(bytes) && !(pointwise && lies_exactly_on(kernel.ofm, input))) {
        report_overlap(
            what, blocks_of(kernel), [&](const Box& box) { return Footprint(kernel.ofm, box); },
            [&](const Box& box) { return Footprint(input, box_under(kernel, input, box)); },
            findings);
    }
}

void check_table_destination(const Accelerator& accelerator, const Extent& to, Findings& findings) {
    const int begin = accelerator.table_bank() * shram::bank_bytes;
    const int end = accelerator.banks * shram::bank_bytes;
    if (to.base < begin || to.base + to.length > end) {
        findings.add(Rule::OutsideRegion,
                     fmt::format("the DMA writes bytes {}..{} of SHRAM; tables lie in {}..{}",
                                 to.base, to.base + to.length, begin, end));
    }
    if (const int all = (1 << accelerator.cores) - 1; (to.region & all) != all || to.region > 3) {
        findings.add(Rule::FieldRange,
                     fmt::format("the DMA's mask of cores is {}; expected 3", to.region));
    }
}

} // namespace

void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const KernelOperation& kernel, const KernelBytes& bytes, Findings& findings) {
    check_map(sizes, "IFM", kernel.ifm, bytes.ifm, false, findings);
    check_map(sizes, "OFM", kernel.ofm, bytes.ofm, true, findings);
    check_writable(sizes, "OFM", kernel.ofm.region, findings);
    if (folds_over_itself(kernel.ofm)) {
        findings.add(Rule::Overlap, "two elements of the OFM share a byte");
    }
    check_overlap(kernel, bytes.ofm, "IFM", kernel.ifm, bytes.ifm, findings);
    if (kernel.reads_ifm2) {
        check_map(sizes, "IFM2", kernel.ifm2, bytes.ifm2, false, findings);
        check_overlap(kernel, bytes.ofm, "IFM2", kernel.ifm2, bytes.ifm2, findings);
    }
    if (has_weights(kernel.kind)) {
        check_streams(accelerator, sizes, kernel, bytes.ofm, findings);
    }
}

void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const DmaOperation& dma, Findings& findings) {
    if (dma.source.length == 0) {
        findings.add(Rule::UnknownBehaviour, "a DMA of no bytes is not known to work");
    }
    if (accelerator.aligned_transfers) {
        check_aligned("DMA", "source", dma.source.base, dma_alignment, findings);
    }
    if (accelerator.aligned_transfers || dma.to_shram) {
        check_aligned("DMA", "destination", dma.destination.base, dma_alignment, findings);
        check_aligned("DMA", "length", dma.destination.length, dma_alignment, findings);
    }
    check_bounds(sizes, "DMA's source", dma.source, findings);
    if (dma.to_shram) {
        check_table_destination(accelerator, dma.destination, findings);
        return;
    }
    check_bounds(sizes, "DMA's destination", dma.destination, findings);
    check_writable(sizes, "DMA's destination", dma.destination.region, findings);
    if (meet(dma.source, dma.destination)) {
        findings.add(Rule::Overlap, "the DMA's source and destination overlap");
    }
}

} // namespace carina::ethos_u::decoded
