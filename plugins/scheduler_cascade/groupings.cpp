#include "groupings.hpp"

#include <algorithm>

namespace carina::cascade {
namespace {

constexpr int longest_group = 64; ///< `GroupPlan::staged` has a bit for each task.
/// Each stripe costs commands, so the very tall maps of 1-D networks are not cut into single rows.
/// Tuned: more stripes save a little SRAM, and make the file larger.
constexpr int most_stripes = 320;

} // namespace

Groupings::Groupings(Problem& the_problem, const Features& the_features, const Order& the_order,
                     Schedule the_choices, Memory memory)
    : problem(the_problem), features(the_features), order(the_order),
      choices(std::move(the_choices)), memory_(memory), whole_(choices.buffers),
      live_(problem.live_bytes(order, choices, memory)), ends_(order.tasks.size()) {
    Schedule unspilled = choices;
    for (const BufferId id : problem.workload().buffers.ids()) {
        if (memory == Memory::Cache && problem.refuse_cache(order, id).empty()) {
            unspilled.buffers[id].memory = Memory::Cache;
        }
    }
    cut_bytes_ = problem.live_bytes(order, unspilled, memory);
    spills_.push_back(false);
    for (const TaskId id : order.tasks) {
        const Task& t = problem.workload().tasks[id];
        spills_.push_back(t.on_npu() && unspilled.buffers[t.output().buffer] !=
                                            choices.buffers[t.output().buffer]);
    }
}

bool Groupings::stages() const {
    const MemorySystem& system = problem.target().memory;
    return memory_ == system.sram() &&
           system.port_index(Memory::Constants) != system.port_index(memory_);
}

int Groupings::height(int position) const {
    const Task& t = problem.workload().tasks[task(position)];
    return t.on_npu() && t.row_granule > 0 ? t.output().shape.h : 1;
}

/// Whether the task may be in one group with the task before it.
bool Groupings::joins(int position) const {
    const TaskId before = task(position - 1);
    if (!problem.refuse_grouping(task(position)).empty() ||
        !problem.refuse_grouping(before).empty()) {
        return false;
    }
    const std::vector<TaskId> chain{std::min(before, task(position)),
                                    std::max(before, task(position))};
    return features.stream_forks ||
           problem.users(problem.workload().tasks[before].output().buffer) == chain;
}

// A group pays for its rings in order to skip its inner cuts, so it never skips a cut that is
// lighter than both of its ends.
const std::vector<int>& Groupings::ends(int begin) {
    std::optional<std::vector<int>>& ends = ends_[static_cast<size_t>(begin)];
    if (!ends) {
        ends.emplace();
        int64_t lightest = INT64_MAX;
        const int last = std::min(size(), begin + longest_group);
        for (int end = begin + 2; end <= last && height(begin) > 1 && joins(end - 1); ++end) {
            lightest = std::min(lightest, cut_bytes(end - 1));
            if (lightest > std::min(cut_bytes(begin), cut_bytes(end))) {
                ends->push_back(end);
            }
        }
    }
    return *ends;
}

std::vector<int> Groupings::heights(Range positions) const {
    int tallest = 1;
    for (int at = positions.begin; at < positions.end; ++at) {
        tallest = std::max(tallest, height(at));
    }
    std::vector<int> heights;
    // 1, 2, 4, 6, 8, 12, 16, 24 and so on: odd heights waste half of a micro-block.
    for (int rows = 1; rows < tallest; rows += rows < 4                   ? rows
                                               : (rows & (rows - 1)) == 0 ? rows / 2
                                                                          : rows / 3) {
        if (tallest <= rows * most_stripes && (heights.empty() || features.search_stripes)) {
            heights.push_back(rows);
        }
    }
    std::ranges::reverse(heights);
    return heights;
}

// A task counts as lower below two thirds of the first one's height. That is true after a stride of
// 2, and not after a convolution that only loses its border.
bool Groupings::has_unequal_heights(Range positions) const {
    for (int at = positions.begin + 1; at < positions.end; ++at) {
        if (height(at) > 1 && height(at) * 3 < height(positions.begin) * 2) {
            return true;
        }
    }
    return false;
}

template <class Visit> void Groupings::for_inner_buffers(Range positions, Visit visit) const {
    for (int at = positions.begin; at < positions.end - 1; ++at) {
        const BufferId buffer = problem.workload().tasks[task(at)].output().buffer;
        if (order.lives[buffer].begin == at && order.lives[buffer].end <= positions.end) {
            visit(buffer);
        }
    }
}

void Groupings::apply(Range positions, Striping striping, Schedule& schedule) const {
    if (striping.rows == 0) {
        return;
    }
    int64_t tallest = 1;
    for (int at = positions.begin; at < positions.end; ++at) {
        tallest = std::max<int64_t>(tallest, height(at));
    }
    // Ahead of an upscaling, a task is asked for no more than its share of the last task's stripe.
    const int64_t last = height(positions.end - 1);
    const int64_t reference = striping.in_proportion || last == 1 ? tallest : last;
    for (int at = positions.begin; at < positions.end; ++at) {
        int64_t share = divide_up(int64_t{striping.rows} * height(at), reference);
        share = last == 1 && !striping.in_proportion ? striping.rows : share;
        schedule.tasks[task(at)].stripe_rows =
            static_cast<int>(std::min<int64_t>(share, striping.rows));
    }
    for_inner_buffers(positions, [&](BufferId buffer) {
        if (memory_ == Memory::Cache && problem.refuse_cache(order, buffer).empty()) {
            schedule.buffers[buffer].memory = Memory::Cache;
        }
        if (!features.dense_rings && problem.workload().buffers[buffer].may_be_bricks) {
            schedule.buffers[buffer].layout = Layout::Bricks;
        }
    });
}

void Groupings::reset(Range positions) {
    for (int at = positions.begin; at < positions.end; ++at) {
        choices.tasks[task(at)] = {};
    }
    for_inner_buffers(positions,
                      [&](BufferId buffer) { choices.buffers[buffer] = whole_[buffer]; });
}

int64_t Groupings::peak_bytes(Range positions, Striping striping) {
    const uint64_t key = static_cast<uint64_t>(positions.begin) << 42 |
                         static_cast<uint64_t>(striping.tiling.bands) << 37 |
                         static_cast<uint64_t>(striping.tiling.count) << 32 |
                         static_cast<uint64_t>(positions.size()) << 24 |
                         static_cast<uint64_t>(striping.rows) << 1 |
                         (striping.in_proportion ? 1U : 0U);
    const auto [at, is_new] = peaks_.try_emplace(key);
    if (is_new) {
        apply(positions, striping, choices);
        for (int i = positions.begin; i < positions.end && striping.rows > 0; ++i) {
            stripes_simulated += height(i) / choices.tasks[task(i)].stripe_rows;
        }
        const std::optional<int64_t> added =
            striping.tiling != Tiling{}
                ? problem.strip_bytes(order, positions, choices, striping.tiling)
                : problem.group_bytes(order, positions, choices, memory_);
        at->second = added ? live_bytes(positions.begin) + *added : INT64_MAX;
        reset(positions);
    }
    return at->second;
}

int64_t Groupings::least_peak_bytes(Range positions, Tiling tiling) {
    const std::vector<int> rows = heights(positions);
    const int64_t striped =
        rows.empty() ? INT64_MAX
                     : peak_bytes(positions, {rows.back(), has_unequal_heights(positions), tiling});
    return positions.size() == 1 ? std::min(striped, peak_bytes(positions, {})) : striped;
}

} // namespace carina::cascade
