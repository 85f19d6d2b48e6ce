// The architecture: what runs on a chip, and in which shapes. It knows no search and no timing.
#pragma once

#include <carina/graph.hpp>
#include <carina/performance.hpp>
#include <carina/program.hpp>

namespace carina {

/// A constant that a step needs. Equal keys mean equal bytes.
struct ConstantNeed {
    ConstantRole role = ConstantRole::Weights;
    std::array<int32_t, 6> key{};
    int64_t estimated_bytes = 0;
};

/// Some operators have a quick lowering and another that needs less SRAM, or reads fewer constants
/// when SRAM is too short to hold them. The host schedules both where that may matter.
enum class Form : uint8_t { Quick, Lean };

struct Lowering {
    Workload workload;
    bool depends_on_form = false;
    std::vector<std::string> notes; ///< What the user should hear.
    /// Why the tasks may differ from those that an earlier release made in the same edition.
    std::vector<std::string> corrections;
};

/// A plugin component. Its methods may be called from several threads at once.
class Architecture {
public:
    virtual ~Architecture() = default;

    [[nodiscard]] virtual Chip chip() const = 0;
    /// Every operator becomes NPU tasks, a view, or a CPU task with its Fallback.
    [[nodiscard]] virtual Lowering lower(const Graph& graph, Form form) const = 0;
    /// The Markdown page of what `lower` accepts.
    [[nodiscard]] virtual std::string operator_manual() const = 0;

    /// Sets the fields of `job` that follow from the task's detail, `job.block` and the output's
    /// shape: estimated weight and scale bytes, accumulators, table, clamp and scaling. It may also
    /// lower `overlap_blocks`, the host's guess, for a job that is unlikely to overlap.
    virtual void describe(const Task& task, Job& job) const = 0;
    /// The legal blocks that are worth trying for a job. Never empty.
    [[nodiscard]] virtual std::vector<Block> blocks(const Job& job) const = 0;
    /// Why `job.block` is not legal; empty if it is.
    [[nodiscard]] virtual std::string refuse_block(const Job& job) const = 0;

    /// The constants of the steps that make `channels` of the task's output; at most one a role.
    [[nodiscard]] virtual std::vector<ConstantNeed>
    constants(const Workload& workload, TaskId task, const Block& block, Range channels) const = 0;
    [[nodiscard]] virtual Packed pack(const Workload& workload, TaskId task, const Block& block,
                                      Range channels, ConstantRole role) const = 0;

    /// Whether the one job must end before the other can start, because they want the same part of
    /// the chip's own memory. Neighbouring tasks are steered to blocks for which it is false.
    [[nodiscard]] virtual bool buffers_collide(const Job& a, const Job& b) const {
        return a.input_buffers_end > b.accumulators_start ||
               b.input_buffers_end > a.accumulators_start;
    }
};

} // namespace carina
