// The ways to run one group in a given room: stripe heights, and how the weights get there.
#pragma once

#include "groupings.hpp"

namespace carina::cascade {

/// One way to run a group, with its estimated cost.
struct GroupPlan {
    Range positions;
    Striping striping;
    uint64_t staged = 0; ///< One bit a task, from the first.
    int slice_depth = 0; ///< Of a lone task.
    int slices = 1;
    bool takes_turns = false; ///< There is room for one slice only, so no transfer is hidden.
    double cycles = 0, port_cycles = 0, transfer_cycles = 0; ///< As in `TaskCost`.
    int64_t peak_bytes = 0; ///< Of its buffers and the resident weights.
    int64_t held_bytes = 0; ///< Of its staged constants that are in use at once.

    bool operator==(const GroupPlan&) const = default;
};

/// Weights that several tasks share, and that stay in SRAM from the first of them to the last.
struct Residents {
    IdVector<TaskId, int> depth;     ///< How many of a task's channels they cover; 0: none.
    std::vector<int64_t> bytes;      ///< By position.
    std::vector<double> load_cycles; ///< By position: at the first task of each.

    bool operator==(const Residents&) const = default;
};

/// Takes first the weights that the most tasks share, as far as they fit beside the buffers.
Residents choose_residents(Groupings& groupings, int64_t budget_bytes);

class GroupPlanner {
public:
    GroupPlanner(Groupings& groupings, const Residents& residents);

    /// Appends the promising ways to run those positions within `limit_bytes`. A lone task is only
    /// cut into stripes if it is `crowded`.
    void add(Range positions, int64_t limit_bytes, bool crowded, std::vector<GroupPlan>& plans);
    /// Writes the plan's choices for its tasks and rings.
    void apply(const GroupPlan& plan, Schedule& schedule) const;
    /// Whether the task, uncut, leaves too little room to stage its weights well.
    bool is_crowded(int position, int64_t limit_bytes);

private:
    void choose(TaskId task, bool staged, int slice_depth, TaskChoice& choice) const;
    TaskCost price(int position, bool staged, int slice_depth, bool grouped);
    /// A plan with the buffers and the resident weights counted, and no task priced yet.
    [[nodiscard]] GroupPlan start(Range positions, Striping striping);
    void add_whole_task(int position, int64_t limit_bytes, std::vector<GroupPlan>& plans);
    void add_striped(Range positions, Striping striping, int64_t limit_bytes,
                     std::vector<GroupPlan>& plans);

    Groupings& groupings_;
    const Residents& residents_;
    bool stages_;
    IdVector<TaskId, uint8_t> shares_weights_;
};

} // namespace carina::cascade
