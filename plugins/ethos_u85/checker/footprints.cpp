#include "ethos_u85/checker/footprints.hpp"

#include "ethos_u/instruments/table_slots.hpp"
#include "ethos_u85/job_data.hpp"

namespace carina::ethos_u85::decoded {

DmaBytes::DmaBytes(const DmaOperation& dma) {
    const auto bytes = [&](const DmaOperation::Side& side) {
        return Footprint(side.first,
                         {side.indexed ? dma.highest_index + 1 : dma.rows, side.row_stride},
                         {dma.planes, side.plane_stride});
    };
    source = bytes(dma.source);
    indices = Footprint(dma.indices, {}, {dma.planes, dma.indices.length + dma.index_skip});
    if (dma.to_tables) {
        table_slots = slots_holding(dma.destination.first.base, dma.destination.first.length);
    } else {
        destination = bytes(dma.destination);
    }
}

Box box_stored(const KernelOperation& kernel, Box result) {
    std::array ranges{result.y, result.x, result.c};
    if (kernel.reverse != code::Reverse::None) {
        const size_t axis = index_of(kernel.reverse) - 1;
        const int size = std::array{kernel.size.h, kernel.size.w, kernel.size.c}[axis];
        ranges[axis] = {size - ranges[axis].end, size - ranges[axis].begin};
    }
    const std::array<int, 3> axes = stored_axes(kernel.transpose);
    return {ranges[axes[0]], ranges[axes[1]], ranges[axes[2]]};
}

Box box_under(const KernelOperation& kernel, const Operand& input, const Box& result) {
    if (result.y.empty() || result.x.empty() || result.c.empty()) {
        return {};
    }
    if (kernel.opcode.command == Command::Resize) {
        const auto sampled = [](const Sampling& axis, Range outputs, int size) {
            return Range{std::max(axis.source(outputs.begin), 0),
                         std::min(axis.source(outputs.end - 1) + 2, size)};
        };
        return {sampled(kernel.rows, result.y, input.height),
                sampled(kernel.columns, result.x, input.width), result.c};
    }
    if (kernel.opcode.has_window() && &input == &kernel.ifm) {
        return {rows_under(kernel.y, kernel.upscale, result.y),
                rows_under(kernel.x, kernel.upscale, result.x),
                kernel.opcode.sums_depth() ? Range{0, input.depth} : result.c};
    }
    if (kernel.opcode.is(code::Conv::Ifm2Weights)) {
        return {{0, 1}, result.c, {0, input.depth}};
    }
    const auto broadcast = [](Range range, int size) { return size == 1 ? Range{0, 1} : range; };
    return {broadcast(result.y, input.height), broadcast(result.x, input.width),
            broadcast(result.c, input.depth)};
}

} // namespace carina::ethos_u85::decoded
