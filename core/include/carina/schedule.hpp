// The Schedule: a scheduler's decisions and nothing else. Whatever is unset gets a default.
#pragma once

#include <carina/target.hpp>
#include <carina/workload.hpp>

namespace carina {

/// The piece of a job's output that the chip makes at a time.
struct Block {
    int height = 0, width = 0, depth = 0;
    int order = 0; ///< Which of the architecture's ways of walking the weights.

    bool operator==(const Block&) const = default;
};

/// The constants that a task reads. Scales are packed with the weights, unless the weights or the
/// scales are shared.
enum class ConstantRole : uint8_t { Weights, Scales, Operand, Table };

enum class LoadMode : uint8_t {
    Direct, ///< Read from where it is stored, each time that it is needed.
    Staged, ///< Copied to SRAM once, and held there until the task's last step that reads it.
    Kept,   ///< Staged, but the copy of an earlier task is held for it where there is one.
    /// Read from the region of `RegionUse::Resident`. The host chooses these, whatever a scheduler
    /// asks for, and prices them as what they are.
    Resident,
};

/// One of a task's steps, counted from 0 over its stripes and depth slices as they run.
struct StepName {
    TaskId task{};
    int step = 0;

    bool operator==(const StepName&) const = default;
};

/// How one constant reaches a task.
struct Load {
    ConstantRole role = ConstantRole::Weights;
    int slice = 0; ///< The depth slice, for weights and scales.
    LoadMode mode = LoadMode::Direct;
    /// The step beside which the transfer starts. If that is the first step to read it, that step
    /// waits for the whole of it. Default: the step before.
    std::optional<StepName> start;
    std::optional<int64_t> offset; ///< See `BufferChoice::offset`.

    bool operator==(const Load&) const = default;
};

struct TaskChoice {
    int stripe_rows = 0;        ///< The most output rows that one step makes; 0: all.
    int slice_depth = 0;        ///< The most output channels that one step makes; 0: all.
    std::optional<Block> block; ///< Default: the best by the guiding performance model.
    bool in_place = true;       ///< Write over an input where that is safe.
    bool staged = false;        ///< Whether the constants that `loads` leaves out are staged.
    std::vector<Load> loads;

    bool operator==(const TaskChoice&) const = default;
};

struct BufferChoice {
    std::optional<Memory> memory; ///< Default: the arena.
    std::optional<Layout> layout; ///< Default: bricks where legal and no larger.
    /// A proposal to the allocator, which takes the proposals if all are there and none collide.
    /// Where the SRAM has several banks, it counts through them as if they lay end to end.
    std::optional<int64_t> offset;

    bool operator==(const BufferChoice&) const = default;
};

/// Tasks that take turns, a stripe at a time: each runs when a later one needs its rows. A buffer
/// that only one group touches becomes a ring of just the rows that are in use at once.
struct Group {
    std::vector<TaskId> tasks;
    /// Run from the last row to the first. An output overwrites its input from the end where the
    /// group starts, so groups that alternate stay within one stretch of memory.
    bool bottom_up = false;

    bool operator==(const Group&) const = default;
};

/// How a map is cut: into `count` strips of columns, within each of so many bands of rows.
struct Tiling {
    int count = 1, bands = 1;

    auto operator<=>(const Tiling&) const = default;
};

/// Tasks that run once for each strip of their results. The maps between them are then only as
/// wide as a strip needs, and what two strips share is made twice. The tasks' input stays whole
/// until the last strip, or with bands, is freed band by band. The strips are numbered from 0 as
/// they run. In strip 2, task "7.0" becomes "7.0/2".
struct Strips {
    std::vector<std::string> tasks; ///< By `Task::id`. No other task may have to run among them.
    Tiling tiling;

    auto operator<=>(const Strips&) const = default;
};
/// For `count`, which is at least 2, and for `bands`.
inline constexpr int most_strips = 16;

struct Schedule {
    std::vector<Group> groups; ///< In the order in which they run; every task once.
    IdVector<TaskId, TaskChoice> tasks;
    IdVector<BufferId, BufferChoice> buffers;
    bool tight_rings = true;    ///< Else a ring holds one read stripe and one written stripe more.
    bool dense_rings = true;    ///< Else only a buffer of bricks can be a ring.
    bool overwrite_rows = true; ///< Rows that earlier steps have finished with may be reused.
    /// All else is about the Workload as these have cut it; see `Problem::with_strips`.
    std::vector<Strips> strips;

    bool operator==(const Schedule&) const = default;
};

} // namespace carina
