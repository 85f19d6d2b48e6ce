// Where one operation may read and write.
#include "ethos_u85/checker/operation_rules.hpp"

namespace carina::ethos_u85::decoded {
namespace {

constexpr int table_alignment = 256, index_bytes = 4;

void check_streams(const Accelerator& accelerator, const RegionSizes& sizes,
                   const KernelOperation& kernel, const Footprint& output, Findings& findings) {
    for (int decoder = 0; decoder < accelerator.weight_decoders && kernel.opcode.has_weights();
         ++decoder) {
        const Extent& stream = kernel.weights[decoder];
        if ((stream.length == 0) != (kernel.fast_weights && decoder > 0)) {
            findings.add(Rule::StreamLength,
                         fmt::format("weight stream {} has {} bytes; each standard decoder needs "
                                     "one, and the fast one only the first",
                                     decoder, stream.length));
        }
        check_stream(sizes, "weight stream", stream, output, findings);
    }
    if (kernel.reads_scales()) {
        const int expected =
            scale_record_bytes *
            round_up(kernel.size.c,
                     std::max(brick_depth, accelerator.depth_of(kernel.micro_block)));
        if (kernel.scales.length != expected) {
            findings.add(Rule::StreamLength,
                         fmt::format("there are {} bytes of scales, but {} channels take {}",
                                     kernel.scales.length, kernel.size.c, expected));
        }
        check_stream(sizes, "scale stream", kernel.scales, output, findings);
    }
}

void check_within(const RegionSizes& sizes, std::string_view what, const Footprint& bytes,
                  Findings& findings) {
    check_bounds(sizes, what, bytes.region(), bytes.begin(), bytes.end(), findings);
}

void check_table_load(const DmaOperation& dma, Findings& findings) {
    const Extent& to = dma.destination.first;
    check_aligned("table's DMA", "destination", to.base, table_alignment, findings);
    check_aligned("table's DMA", "length", to.length, table_alignment, findings);
    if (to.base + to.length > table_memory_bytes) {
        findings.add(Rule::OutsideRegion,
                     fmt::format("the DMA writes bytes {}..{} of the tables, which have {}",
                                 to.base, to.base + to.length, table_memory_bytes));
    }
    if (!dma.is_plain()) {
        findings.add(Rule::UnknownBehaviour, "a table is only known to be loaded in one piece");
    }
}

} // namespace

void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const KernelOperation& kernel, const KernelBytes& bytes, Findings& findings) {
    if (kernel.ifm.in_memory()) {
        check_map(sizes, "IFM", kernel.ifm, bytes.ifm, false, findings);
    }
    if (kernel.ifm2.in_memory()) {
        check_map(sizes, "IFM2", kernel.ifm2, bytes.ifm2, false, findings);
    }
    if (kernel.ofm.in_memory()) {
        check_map(sizes, "OFM", kernel.ofm, bytes.ofm, false, findings);
        check_writable(sizes, "OFM", kernel.ofm.region, findings);
        if (folds_over_itself(kernel.ofm)) {
            findings.add(Rule::Overlap, "two elements of the OFM share a byte");
        }
        check_overlap(kernel, bytes.ofm, kernel, bytes, findings);
    }
    check_streams(accelerator, sizes, kernel, bytes.ofm, findings);
}

void check_overlap(const KernelOperation& kernel, const Footprint& output,
                   const KernelOperation& reader, const KernelBytes& bytes, Findings& findings) {
    const bool pointwise =
        reader.opcode.is_elementwise() ||
        (reader.opcode.command == Command::Pool && reader.y.span == 1 && reader.x.span == 1);
    const auto check = [&](std::string_view what, const Operand& input, const Footprint& read) {
        if (output.meets(read) &&
            !(pointwise && kernel.keeps_order() && lies_exactly_on(kernel.ofm, input))) {
            report_overlap(
                what, blocks_of(kernel),
                [&](const Box& box) { return Footprint(kernel.ofm, box_stored(kernel, box)); },
                [&](const Box& box) { return Footprint(input, box_under(reader, input, box)); },
                findings);
        }
    };
    check("IFM", reader.ifm, bytes.ifm);
    check("IFM2", reader.ifm2, bytes.ifm2);
}

void check_addresses(const RegionSizes& sizes, const DmaOperation& dma, const DmaBytes& bytes,
                     Findings& findings) {
    if (bytes.source.empty() || dma.rows == 0 || (dma.source.indexed && dma.destination.indexed)) {
        findings.add(Rule::UnknownBehaviour,
                     "a DMA of no bytes, or with indices on both sides, is not known to work");
    }
    check_within(sizes, "DMA's source", bytes.source, findings);
    check_within(sizes, "DMA's list of indices", bytes.indices, findings);
    check_aligned("DMA", "list of indices", dma.indices.base | dma.index_skip, index_bytes,
                  findings);
    if (dma.to_tables) {
        check_table_load(dma, findings);
        return;
    }
    check_within(sizes, "DMA's destination", bytes.destination, findings);
    check_writable(sizes, "DMA's destination", dma.destination.first.region, findings);
    if (bytes.destination.meets(bytes.source) || bytes.destination.meets(bytes.indices)) {
        findings.add(Rule::Overlap, "the DMA's destination overlaps what it reads");
    }
}

} // namespace carina::ethos_u85::decoded
