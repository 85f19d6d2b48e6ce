// A Workload in the making: its tasks can still be changed, and have no ids yet.
#pragma once

#include "ethos_u/lowering/sketch/options.hpp"

#include <carina/ethos_u/arithmetic.hpp>

namespace carina::ethos_u {

/// The most rows, columns or channels that a job has: sizes are 16-bit fields.
inline constexpr int max_extent = 65536;

struct SketchTask {
    TaskKind kind = TaskKind::Cpu;
    OperatorId source{};
    Kernel kernel;
    std::vector<View> inputs, outputs;
    Arithmetic arithmetic;
    bool copies = false; ///< It moves its input's bytes unchanged.
    /// If it maps each 8-bit value to another: the 256 results, from the input type's minimum up.
    Bytes function;
    bool removed = false;
    bool has_output_stage = true; ///< Else it can take no clamp and no table.

    [[nodiscard]] bool on_npu() const { return kind != TaskKind::Cpu; }
    [[nodiscard]] View& input() { return inputs.front(); }
    [[nodiscard]] const View& input() const { return inputs.front(); }
    [[nodiscard]] View& output() { return outputs.front(); }
    [[nodiscard]] const View& output() const { return outputs.front(); }
};

struct Dialect;

struct Sketch {
    const Dialect* dialect = nullptr;
    LoweringOptions options;
    IdVector<BufferId, Buffer> buffers;
    std::vector<SketchTask> tasks; ///< In an order in which they can run.
    std::vector<Fallback> fallbacks;
    std::vector<Approximation> approximations;
    std::vector<std::string> corrections; ///< See `Lowering`.
    bool was_asked = false;

    /// Whether to prefer little SRAM and few constants to few cycles. Ask only where the answer
    /// changes the result, since asking has the model lowered and scheduled both ways.
    bool lean() {
        was_asked = true;
        return options.form == Form::Lean;
    }
};

} // namespace carina::ethos_u
