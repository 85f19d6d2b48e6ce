// The bytes that an operation touches, as a whole and block by block.
#pragma once

#include "ethos_u/instruments/footprint.hpp"
#include "ethos_u85/decoder/operation.hpp"

namespace carina::ethos_u85::decoded {

/// None unless it is in memory.
inline Footprint bytes_of(const Operand& operand) {
    return operand.in_memory() ? Footprint(operand, whole(operand)) : Footprint();
}

struct KernelBytes {
    Footprint ifm, ifm2, ofm;

    explicit KernelBytes(const KernelOperation& kernel)
        : ifm(bytes_of(kernel.ifm)), ifm2(bytes_of(kernel.ifm2)), ofm(bytes_of(kernel.ofm)) {}
};

/// An indexed side counts as every row that an index may name. A table is in no region.
struct DmaBytes {
    Footprint source, destination, indices;
    Range table_slots;

    explicit DmaBytes(const DmaOperation& dma);
};

inline BlockWalk blocks_of(const KernelOperation& kernel) {
    return {kernel.size, kernel.block};
}

/// Where a part of the kernel's result lands in its OFM.
Box box_stored(const KernelOperation& kernel, Box result);
/// The part of `input`, the kernel's IFM or IFM2, under a part of its result: the whole window.
Box box_under(const KernelOperation& kernel, const Operand& input, const Box& result);

} // namespace carina::ethos_u85::decoded
