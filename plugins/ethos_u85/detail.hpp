// What a task computes on this chip: the extension of its `Arithmetic`.
//
// Most tasks come from the shared lowering, and say all in their kind and their `Arithmetic`. This
// chip's own Rules add a `Variant`. Tuning then spells every task out as `Stage`s, which are what
// the registers take, and joins the stages of neighbours into chains.
#pragma once

#include "ethos_u85/job_data.hpp"

#include <carina/ethos_u/bounds.hpp>
#include <carina/graph.hpp>

namespace carina::ethos_u85 {

/// One of the three scale registers.
struct Scaler {
    Scale scale;
    code::Rounding rounding = code::Rounding::Double;
    int double_offset = 0; ///< It rounds as if the value had first been shifted left by this.
};

/// Where a task departs from what its kind means.
struct Variant {
    std::optional<Opcode> opcode;
    std::optional<std::array<Scaler, 2>> operand_scalers; ///< In the order before any swap.
    std::optional<code::Rounding> rounding;
    /// A copy that exchanges columns and channels, or that reverses the channels.
    bool transposes = false, reverses_depth = false;
    std::array<IntegerSettings::Sampling, 2> sampling; ///< Of a RESIZE's rows and columns.
    /// The DMA does it. A gather has the rows and their indices as inputs; a scatter has the rows
    /// that it keeps, the indices, and the new rows.
    enum class Indexing : uint8_t { None, Gather, Scatter } indexing = Indexing::None;
};

struct Operand {
    enum class From : uint8_t { Nowhere, Input, Chain, Scalar } from = From::Nowhere;
    int value = 0; ///< Which of the task's inputs; or the scalar.
    DataType type = DataType::Int8;
    int zero_point = 0;
    Scaler scaler;
};

/// One operation: a whole kernel, or one of a chain.
struct Stage {
    Opcode opcode;
    std::array<Operand, 2> operands; ///< IFM and IFM2.
    Scaler scaler;
    DataType type = DataType::Int8; ///< Of its result.
    int zero_point = 0;
    std::optional<Bounds> clamp;
    code::Activation activation = code::Activation::None; ///< At most one stage has the table.
};

struct Detail : TaskDetail, Variant {
    std::vector<Stage> stages;
    int accumulator_bits = 32;
    uint8_t fast_bits = 0; ///< See `JobData`.
    bool may_be_sparse = false;
};

inline const Detail& detail_of(const Arithmetic& arithmetic) {
    static const Detail plain;
    return arithmetic.extension ? static_cast<const Detail&>(*arithmetic.extension) : plain;
}
inline const Detail& detail_of(const Task& task) {
    return detail_of(arithmetic_of(task));
}

inline Arithmetic varied(Arithmetic arithmetic, const Variant& variant) {
    auto detail = std::make_shared<Detail>();
    static_cast<Variant&>(*detail) = variant;
    arithmetic.extension = std::move(detail);
    return arithmetic;
}

inline code::Transpose transposition_of(const Variant& variant) {
    return variant.transposes ? code::Transpose::HCW : code::Transpose::HWC;
}

/// How a task's output is written. A view with a negative stride runs backwards.
inline code::Reverse reversal_of(const Detail& detail, int height, int width, int64_t stride_y,
                                 int64_t stride_x) {
    return detail.reverses_depth        ? code::Reverse::Depth
           : height > 1 && stride_y < 0 ? code::Reverse::Height
           : width > 1 && stride_x < 0  ? code::Reverse::Width
                                        : code::Reverse::None;
}

} // namespace carina::ethos_u85
