// The Program: a Schedule expanded into ordered steps, with an address for everything.
#pragma once

#include <carina/schedule.hpp>

namespace carina {

/// Where a buffer's bytes are. Row y is at `offset + (y % rows) * row_bytes`.
struct Placement {
    Memory memory = Memory::Arena;
    Layout layout = Layout::Dense;
    int64_t offset = 0;
    int64_t row_bytes = 0;
    int rows = 0;   ///< Fewer than the buffer's: a ring. 0: a constant, or never touched.
    Range steps;    ///< When it is alive.
    int region = 0; ///< `offset` counts from its start.

    [[nodiscard]] int64_t size_bytes() const { return rows * row_bytes; }
};

/// A constant as the chip reads it.
struct Packed {
    Bytes bytes;               ///< A multiple of `Chip::alignment_bytes` long.
    std::vector<int> sections; ///< The architecture's note of the parts inside.
};

struct StoredConstant {
    ConstantRole role = ConstantRole::Weights;
    Packed packed;
    int64_t offset = 0; ///< In `Memory::Constants`, or in its region.
    int region = 0;     ///< Not 0 if it is resident.
};

/// Where a step finds a constant: where it is stored, or in a staged copy.
struct ConstantAddress {
    ConstantId constant{};
    Memory memory = Memory::Constants;
    int64_t offset = 0;
    int region = 0;
};

enum class StepKind : uint8_t { Job, Transfer, Cpu };

/// A job makes `rows` x `channels` of one batch of its task's output. A transfer stages
/// `constants[0]` for its task. Steps behave as if each ended before the next began.
struct Step {
    StepKind kind = StepKind::Job;
    TaskId task{};
    int batch = 0;
    Range rows, channels;
    Block block;
    std::vector<ConstantAddress> constants;
};

/// A staged copy's place and life, for reports.
struct StagedCopy {
    TaskId task{};
    ConstantAddress address;
    Range steps;
};

struct Program {
    std::vector<Step> steps;
    IdVector<BufferId, Placement> buffers;
    IdVector<ConstantId, StoredConstant> constants;
    std::vector<StagedCopy> copies;
    int64_t constant_bytes = 0, arena_bytes = 0, cache_bytes = 0;
    /// The most bytes of SRAM in use at once, which no allocation can beat, and the step of that.
    int64_t live_bytes = 0;
    int peak_step = 0;
    bool keeps_inputs = false; ///< The model's inputs must be intact after the last step.
    std::array<int64_t, region_count> region_bytes{}; ///< The first is 0.
    /// Where a runtime that has only one arena lays each region that is written, in the place of
    /// a base address of its own. The first is for `Memory::Arena` itself.
    std::array<int64_t, region_count> region_offsets{};
    /// The region that also holds other models' state, which must stay intact; 0 if there is none.
    int shared_region = 0;

    /// What the SRAM budget bounds is `bytes_in(target.memory.sram())`.
    [[nodiscard]] int64_t bytes_in(Memory memory, int region = 0) const;
};

/// The part of a task's input that `step` reads, without padding, and of its output that it writes.
View input_of(const Task& task, size_t input, const Step& step);
View output_of(const Task& task, const Step& step);

/// The offset in its memory of the byte at `dense_offset` in a whole, dense buffer.
int64_t address_of(const Buffer& buffer, const Placement& placement, int brick_depth,
                   int64_t dense_offset);

} // namespace carina
