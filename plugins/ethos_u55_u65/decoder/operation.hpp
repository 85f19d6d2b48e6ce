// The operations of a command stream as plain values: each holds the registers that it uses, as
// they were when it was issued.
#pragma once

#include "ethos_u/instruments/operands.hpp"
#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <variant>

namespace carina::ethos_u::decoded {

/// CONV, DEPTHWISE, POOL or ELEMENTWISE.
struct KernelOperation : Window {
    TaskKind kind = TaskKind::Convolution;
    FeatureMap ifm, ofm;
    /// With a scalar, only its type and zero point count. A broadcast axis has size 1.
    FeatureMap ifm2;
    bool reads_ifm2 = false; ///< From memory.
    std::optional<int> scalar;
    bool swapped = false; ///< IFM2 is the first operand.

    std::array<Extent, 2> weights, scales; ///< Per core; empty where there is none.

    bool global_scale = false; ///< `ofm_scale` takes the place of the scale stream.
    Scaling ofm_scale, opa_scale;
    uint32_t opb_scale = 1;
    code::ScaleMode scale_mode = code::ScaleMode::Both16;
    code::Rounding rounding = code::Rounding::Double, operand_rounding = code::Rounding::Double;
    code::Accumulator accumulator = code::Accumulator::Bits32;

    code::Activation activation = code::Activation::None;
    int table_slot = 0;
    code::Clip clip = code::Clip::AsOfm;
    int clamp_min = 0, clamp_max = 0;

    int block_height = 1, block_width = 1, block_depth = 1;
    int ib_end = 0, ifm2_ib_start = 0, ab_start = 0; ///< SHRAM banks.
    int block_dependency = 0;

    [[nodiscard]] bool binary() const { return reads_ifm2 || scalar.has_value(); }
    [[nodiscard]] int accumulator_bits() const {
        return accumulator == code::Accumulator::Bits40 ? 40 : 32;
    }
    [[nodiscard]] bool uses_table() const { return activation == code::Activation::Table; }
    /// The input channels that an operation which sums the depth takes in at a time.
    [[nodiscard]] int slice_depth() const {
        return ifm.element_bytes == 2 || part_kernel_first ? 16 : 32;
    }
    /// The 256-byte slots of the table, whose form follows from the output's type.
    [[nodiscard]] Range table_slots() const {
        const int count = ofm.element_bytes == 1 ? 1 : ofm.element_bytes == 2 ? 8 : 4;
        return {table_slot, table_slot + (uses_table() ? count : 0)};
    }
};

struct DmaOperation {
    Extent source, destination;
    bool to_shram = false; ///< The destination's region is then a mask of cores.
};

struct Operation {
    int64_t offset = 0; ///< Of the command that starts it, in bytes from the start of the stream.
    std::variant<KernelOperation, DmaOperation, WaitOperation> what;
};

/// As in Arm's documents: "CONV", "POOL MAX", "ELEMENTWISE ADD".
std::string_view operation_name(TaskKind kind);

} // namespace carina::ethos_u::decoded
