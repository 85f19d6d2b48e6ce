// The scheduler: a Problem in, a Schedule out.
//
// The shortest useful scheduler takes `Problem::baseline()`, changes a few fields, and asks
// `evaluate` whether it fits. A search uses the quick, local questions (`live_bytes`,
// `group_bytes`, `price`) and keeps `place_transfers` and `judge` for its finalists. The host
// checks whatever is returned, so a mistake here is refused and never miscompiled.
#pragma once

#include <carina/error.hpp>
#include <carina/performance.hpp>
#include <carina/program.hpp>
#include <carina/schedule.hpp>

namespace carina {

/// A legal order of all tasks. A group is a range of its positions.
struct Order {
    std::vector<TaskId> tasks;
    IdVector<TaskId, int> positions;
    /// The positions over which each buffer is alive. One that is alive before the first task
    /// begins at -1; one that is alive after the last ends beyond `tasks.size()`.
    IdVector<BufferId, Range> lives;
};

/// All the steps of one task, by the guiding model and with estimated sizes of constants.
struct TaskCost {
    Block block;
    int jobs = 0;
    double cycles = 0;          ///< If every staged constant is there in time.
    double port_cycles = 0;     ///< For how long those steps use the port of the constants.
    double transfer_cycles = 0; ///< To stage its constants.
    int64_t constant_bytes = 0; ///< Staged or not.
    int64_t staged_bytes = 0;
    int64_t slice_bytes = 0; ///< The most staged bytes that one step reads.
};

struct Evaluation {
    int64_t sram_bytes = 0;  ///< What the budget bounds, as allocated.
    int64_t arena_bytes = 0; ///< The same, unless the SRAM is a dedicated cache.
    double cycles = 0;       ///< By the guiding model.
    /// The SRAM in use at each job or CPU step, and the step's task.
    std::vector<int64_t> step_bytes;
    std::vector<TaskId> step_tasks;
    int64_t resident_bytes = 0; ///< Of the constants that are loaded as `LoadMode::Resident`.
};

/// A job, a transfer or a CPU operator, as the guide times it. The CPU's own time is not known.
struct TimedStep {
    StepKind kind = StepKind::Job;
    TaskId task{};
    Range rows, channels;      ///< Of a job.
    double start = 0, end = 0; ///< Cycles, with the calls end to end.
    /// Its share of the whole time, by cause; see `EventTime::cycles`.
    std::array<double, cause_count> cycles{};
};

/// Methods that take `choices` read a Schedule's choices and ignore its groups. Any method throws
/// `ScheduleError` if what it is given breaks a rule. Answers are cached; use one thread.
class Problem {
public:
    virtual ~Problem() = default;

    [[nodiscard]] virtual const Workload& workload() const = 0;
    [[nodiscard]] virtual const Target& target() const = 0;
    /// The user's SRAM budget; without one, the size of the board's SRAM if that is known.
    /// Further banks are added to it, and the host spreads the buffers over them.
    [[nodiscard]] virtual std::optional<int64_t> budget_bytes() const = 0;

    /// A legal Schedule: one task a group, few switches to the CPU, and every choice unset.
    [[nodiscard]] virtual Schedule baseline() const = 0;
    /// The tasks that must come before `task`.
    [[nodiscard]] virtual const std::vector<TaskId>& predecessors(TaskId task) const = 0;
    /// The tasks that read or write `buffer`.
    [[nodiscard]] virtual const std::vector<TaskId>& users(BufferId buffer) const = 0;
    /// The sets of two or more tasks with equal weights, which are stored once if their depth
    /// slices are equal.
    [[nodiscard]] virtual const std::vector<std::vector<TaskId>>& weight_sharers() const = 0;
    /// Why `task` must be alone in its group; empty if it need not.
    [[nodiscard]] virtual std::string_view refuse_grouping(TaskId task) const = 0;
    /// Why `buffer` cannot be in `Memory::Cache`; empty if it can.
    [[nodiscard]] virtual std::string_view refuse_cache(const Order& order,
                                                        BufferId buffer) const = 0;

    [[nodiscard]] virtual Order order(std::vector<TaskId> tasks) const = 0;
    /// The size of the whole buffer in its chosen layout.
    [[nodiscard]] virtual int64_t buffer_bytes(BufferId buffer, const Schedule& choices) const = 0;
    /// For each position and for the end, the bytes that buffers hold just before it. The memory
    /// is the SRAM unless another is named.
    [[nodiscard]] virtual std::vector<int64_t>
    live_bytes(const Order& order, const Schedule& choices,
               std::optional<Memory> memory = {}) const = 0;
    /// The bytes that buffers need above `live_bytes` while those positions run as one group.
    virtual int64_t group_bytes(const Order& order, Range positions, const Schedule& choices,
                                std::optional<Memory> memory = {}) = 0;
    /// `grouped`: its stripes take turns with other tasks'.
    virtual TaskCost price(TaskId task, const Schedule& choices, bool grouped) = 0;
    /// For how long each byte of a long transfer keeps the port of the constants busy.
    [[nodiscard]] virtual double transfer_cycles_per_byte() const = 0;

    virtual Evaluation evaluate(const Schedule& schedule) = 0;
    /// Allocates `schedule`, and starts each transfer as early as the transfers before it and the
    /// free SRAM below `limit_bytes` allow, but at most `tasks_ahead` tasks early. Gives the SRAM
    /// used, which is over the limit if the buffers and the constants in use do not fit it.
    virtual int64_t place_transfers(Schedule& schedule, int64_t limit_bytes,
                                    int tasks_ahead = INT32_MAX) = 0;
    /// The cycles of the encoded schedule by the judging model.
    virtual double judge(const Schedule& schedule) = 0;

    // The host answers these too. They have bodies for the sake of a plugin's own `Problem`.

    /// The legal blocks that are worth trying for the task's stripes and slices in `choices`.
    [[nodiscard]] virtual std::vector<Block> blocks(TaskId task, const Schedule& choices) const;
    /// The performance model behind every answer but `judge`'s, to ask about jobs of one's own.
    [[nodiscard]] virtual const PerformanceModel& guide() const;
    /// The steps of `schedule` in the order in which they are issued. It shows where jobs wait.
    virtual std::vector<TimedStep> timeline(const Schedule& schedule);

    /// About what `group_bytes` would be at its most, if those positions were cut into
    /// strips that each ran as one group. Empty if they cannot be cut so.
    virtual std::optional<int64_t> strip_bytes(const Order& order, Range positions,
                                               const Schedule& choices, Tiling tiling);
    /// The Problem of the Workload as first given, cut into those strips. It lives as long as this
    /// one, and its Schedules may be returned, evaluated and judged in place of this one's.
    virtual Problem& with_strips(const std::vector<Strips>& strips);
};

/// A buffer's claim to a place in the cache.
struct CacheBid {
    double rank = 0; ///< The lowest is served first, and of equals the smallest buffer.
    BufferId buffer{};
    Range held; ///< The positions at which it counts against the cache; none is negative.
};

/// Puts each buffer in `Memory::Cache`, unless some position would then hold over `most_bytes`.
void fill_cache(const Problem& problem, std::span<const CacheBid> bids, int64_t most_bytes,
                Schedule& choices);

/// A plugin component. If nothing fits the budget it returns its smallest Schedule, from which
/// the host explains the peak.
class Scheduler {
public:
    virtual ~Scheduler() = default;
    [[nodiscard]] virtual Schedule schedule(Problem& problem) const = 0;
    /// Of the schedules for two lowerings of a model, the host keeps the quicker; or with this,
    /// the smaller.
    [[nodiscard]] virtual bool minimises_memory() const { return false; }
    /// If not 0, the host keeps the smaller only if it takes at most so many times the fewest
    /// cycles that were judged for the quick lowering.
    [[nodiscard]] virtual double most_slowdown() const { return 0; }
};

} // namespace carina
