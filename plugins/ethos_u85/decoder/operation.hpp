// The operations of a command stream as plain values: each holds the registers that it uses, as
// they were when it was issued.
#pragma once

#include "ethos_u/instruments/operands.hpp"
#include "ethos_u/instruments/payload.hpp"
#include "ethos_u85/registers.hpp"

#include <carina/binary.hpp>
#include <variant>

namespace carina::ethos_u85::decoded {

using namespace ethos_u::decoded;

using Payload = PayloadFor<Accelerator>;

inline std::optional<Payload> try_unwrap(std::span<const uint8_t> bytes) {
    return unwrap_for(accelerators(), family_name, id_word, bytes);
}
inline Payload unwrap(const Call& call) {
    return required(try_unwrap(call.payload.span()), family_name);
}

/// One of the three scale registers.
struct Scaler : Scaling {
    code::Rounding rounding = code::Rounding::Natural;
    int double_offset = 0;
};

/// An IFM, IFM2 or OFM. An axis that is broadcast has size 1.
struct Operand : FeatureMap {
    /// `None` also if the kernel does not use it. In a chaining buffer, `region` numbers that.
    code::Storage storage = code::Storage::None;
    bool is_scalar = false;
    Scaler scaler;

    [[nodiscard]] bool in_memory() const { return storage == code::Storage::Tiles2x2; }
    [[nodiscard]] bool is_chained() const { return storage == code::Storage::Chained; }
    [[nodiscard]] bool exists() const { return is_scalar || storage != code::Storage::None; }
};

/// Output o of a RESIZE lies at (o * step + offset) / unit of the input.
struct Sampling {
    int unit = 1, step = 1, offset = 0;
    int last = 0; ///< The input's last row or column.
    int step_remainder = 0, block_quotient = 0, block_remainder = 0; ///< As in the registers.

    /// The input at or before an output's place; -1 before the first.
    [[nodiscard]] int source(int output) const {
        return static_cast<int>((int64_t{output} * step + offset + unit) / unit) - 1;
    }
};

struct KernelOperation : Window {
    Opcode opcode;
    Shape4 size, block; ///< Before any transposition.
    Operand ifm, ifm2;
    Operand ofm; ///< As it is stored.
    int64_t scalar = 0;
    code::Transpose transpose = code::Transpose::HWC;
    code::Reverse reverse = code::Reverse::None;
    Sampling rows, columns;

    MicroBlock micro_block = MicroBlock::M1x1;
    int accumulator_bits = 32;
    code::Start start = code::Start::Nothing;
    bool keeps_accumulators = false;

    std::array<Extent, 4> weights; ///< For each decoder; empty where there is none.
    Extent scales;
    bool fast_weights = false, sparse_weights = false;
    bool global_scale = false; ///< The OFM's scaler takes the place of the scale stream.

    code::Activation activation = code::Activation::None;
    int table_number = 0;
    bool clamps = true;
    int clamp_min = 0, clamp_max = 0;
    int block_dependency = 0;

    [[nodiscard]] bool reads_scales() const {
        return !global_scale && opcode.has_window() && !keeps_accumulators;
    }
    [[nodiscard]] bool has_curve() const { return activation >= code::Activation::Tanh; }
    [[nodiscard]] bool keeps_order() const {
        return transpose == code::Transpose::HWC && reverse == code::Reverse::None;
    }

    /// The type of what is clamped: the OFM's, or that of the table's index.
    [[nodiscard]] FeatureMap clamped_type() const {
        using enum code::Activation;
        if (activation == None) {
            return {.element_bytes = ofm.element_bytes, .is_signed = ofm.is_signed};
        }
        return {.element_bytes = activation >= Int16ToInt16 ? 2 : 1,
                .is_signed = activation != UInt8ToUInt8};
    }

    /// The 256-byte slots of its table.
    [[nodiscard]] Range table_slots() const {
        using enum code::Activation;
        const int count = activation == None          ? 0
                          : activation <= Int8ToInt8  ? 1
                          : activation == Int8ToInt16 ? 2
                          : activation == Int8ToInt32 ? 4
                                                      : 8;
        return {table_number * count, (table_number + 1) * count};
    }

    /// The input channels that an operation which sums the depth takes in at a time.
    [[nodiscard]] int slice_depth(const Accelerator& accelerator) const {
        if (opcode.is(code::Pool::ReduceSum)) {
            return ifm.element_bytes == 4 ? 32 : 64;
        }
        if (part_kernel_first) {
            return 16;
        }
        if (sparse_weights) {
            return ifm.element_bytes == 1 ? 128 : 64;
        }
        return accelerator.macs <= 256 && accelerator.is_deep(micro_block) ? 32 : 64;
    }
};

/// Rows of `length` bytes, in planes.
struct DmaOperation {
    struct Side {
        Extent first;
        int64_t row_stride = 0, plane_stride = 0;
        bool indexed = false; ///< Its rows are those that the indices name.
    };
    Side source, destination;
    bool to_tables = false;
    int rows = 1, planes = 1;
    Extent indices; ///< Those of the first plane.
    int64_t index_skip = 0, highest_index = 0;

    [[nodiscard]] bool is_plain() const { return rows == 1 && planes == 1 && indices.length == 0; }
};

struct BranchOperation {
    bool conditional = false;
    int64_t target = 0; ///< In bytes from the start of the stream.
};

struct Operation {
    int64_t offset = 0; ///< Of the command that starts it, in bytes from the start of the stream.
    std::variant<KernelOperation, DmaOperation, WaitOperation, BranchOperation> what;
};

} // namespace carina::ethos_u85::decoded
