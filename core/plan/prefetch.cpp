// A copy is a constant that is staged in SRAM. The buffers are allocated first, together with a
// home for each copy: a place that it has for the least time that it needs, so that there is always
// one to fall back on. Then the copies are taken in the order of their readers, and each moves to
// the free stretch of SRAM that lets it start soonest.
//
// A transfer is a command, and one that finds the queue full holds up every command behind it. So
// a copy is only issued beside a step during which, by the guide's clock, the queue gets to it.
// Nor is it issued early beside a job that needs the same port, which it would only slow down.
#include "plan/prefetch.hpp"

#include "plan/events.hpp"
#include "plan/expand.hpp"
#include "plan/free_times.hpp"

namespace carina {
namespace {

/// A job that keeps the port of the constants busy for more than this share of its time needs it.
/// Tuned: a lower share wastes the port's idle time, and a higher one delays jobs.
constexpr double busy_port_share = 0.3;

class Prefetcher {
public:
    Prefetcher(const PlanContext& context, Draft& draft, int tasks_ahead)
        : context_(context), draft_(draft), copies_(draft.copies), events_(context, draft),
          clock_(context.inputs.guide.issue()), tasks_ahead_(tasks_ahead), places_(copies_.size()) {
    }

    int64_t run(int64_t limit_bytes) {
        const int64_t homes_bytes = allocate_with_homes(limit_bytes);
        const int alignment = context_.usage.target.chip.alignment_bytes;
        free_times_ =
            FreeTimes(std::max(homes_bytes, limit_bytes / alignment * alignment), seams());
        find_deadlines();
        size_t next = 0;
        for (int step = 0; step < draft_.step_count(); ++step) {
            for (; next < copies_.size() && copies_[next].steps.begin == step; ++next) {
                find_places(next, step);
                issue(next, step, false);
            }
            run_step(step);
            for (; next < copies_.size() && may_start(next, step); ++next) {
                issue(next, step, true);
            }
        }
        name_starts(draft_);
        return used_bytes_;
    }

private:
    [[nodiscard]] std::span<const int64_t> seams() const {
        return context_.usage.spaces.of(context_.usage.target.memory.sram()).seams();
    }

    [[nodiscard]] size_t group_of(int step) const {
        const auto& groups = draft_.group_steps;
        return static_cast<size_t>(std::ranges::upper_bound(groups, step, {}, &Range::end) -
                                   groups.begin());
    }

    [[nodiscard]] int64_t size_of(size_t copy) const {
        return context_.constants.size_bytes(copies_[copy].constant);
    }

    /// In a group whose tasks take turns, for the whole group. Else a depth slice has its home
    /// from the slice before it on, so that the two can be a double buffer, unless it is told to
    /// wait.
    [[nodiscard]] Range home_steps(const Copy& copy) const {
        const size_t group = group_of(copy.steps.begin);
        const Range steps = draft_.group_steps[group];
        if (draft_.schedule.groups[group].tasks.size() > 1) {
            return hull(steps, copy.steps);
        }
        return {std::max(steps.begin, std::max(copy.start, copy.steps.begin - 1)), copy.steps.end};
    }

    int64_t allocate_with_homes(int64_t limit_bytes) {
        const Memory sram = context_.usage.target.memory.sram();
        fixed_ = items_in(draft_, sram);
        for (const Copy& copy : copies_) {
            fixed_.items.push_back(item_of(context_, copy, 0));
            fixed_.items.back().steps = home_steps(copy);
            fixed_.items.back().placed_last = true;
        }
        Allocation allocation = allocate(fixed_.items, limit_bytes, seams());
        offsets_ = std::move(allocation.offsets);
        for (size_t i = 0; i < fixed_.areas.size(); ++i) {
            draft_.schedule.buffers[draft_.areas[fixed_.areas[i]].buffers[0]].offset = offsets_[i];
            used_bytes_ = std::max(used_bytes_, offsets_[i] + fixed_.items[i].size_bytes);
            unseen_.push_back(i);
        }
        std::ranges::stable_sort(unseen_, std::greater{},
                                 [&](size_t i) { return fixed_.items[i].steps.begin; });
        return allocation.size_bytes;
    }

    /// By the time that the steps would take with no waiting: when each begins, and the last
    /// moment at which each transfer can begin if it and all later ones are to be in time.
    void find_deadlines() {
        const PerformanceModel& guide = context_.inputs.guide;
        step_time_.assign(1, 0);
        for (int step = 0; step < draft_.step_count(); ++step) {
            const bool is_job = draft_.step(step).kind == StepKind::Job;
            job_costs_.push_back(is_job ? guide.cost(events_.job(step)) : Cost{});
            step_time_.push_back(step_time_.back() + job_costs_.back().cycles);
        }
        for (size_t copy = 0; copy < copies_.size(); ++copy) {
            transfer_cycles_.push_back(context_.pricer.transfer_cycles(events_.transfer(copy)));
        }
        deadlines_.assign(copies_.size() + 1, step_time_.back());
        for (size_t i = copies_.size(); i-- > 0;) {
            deadlines_[i] =
                std::min(deadlines_[i + 1], time_of(copies_[i].steps.begin)) - transfer_cycles_[i];
        }
        next_table_.assign(draft_.steps.size() + 1, INT32_MAX);
        next_cpu_ = next_table_;
        for (int step = draft_.step_count(); step-- > 0;) {
            const auto at = static_cast<size_t>(step);
            next_table_[at] = events_.loads_table(step) ? step : next_table_[at + 1];
            next_cpu_[at] = draft_.step(step).kind == StepKind::Cpu ? step : next_cpu_[at + 1];
        }
    }

    [[nodiscard]] double time_of(int step) const { return step_time_[static_cast<size_t>(step)]; }

    /// Enters the areas that begin before `end`. One that shrinks is entered in a few
    /// stages, not row by row: more would free its bytes a little sooner, and cost compile time.
    void see_areas(int end) {
        constexpr size_t stages = 8;
        const int64_t alignment = context_.usage.target.chip.alignment_bytes;
        for (; !unseen_.empty() && fixed_.items[unseen_.back()].steps.begin < end;
             unseen_.pop_back()) {
            const Item& item = fixed_.items[unseen_.back()];
            const int64_t offset = offsets_[unseen_.back()];
            ByteRange later{INT64_MAX, 0};
            int until = item.steps.end;
            for (size_t i = item.extents.size(); i-- > 0;) {
                const auto& [step, bytes] = item.extents[i];
                if (step < item.steps.end && !bytes.empty()) {
                    later = {std::min(later.begin, bytes.begin / alignment * alignment),
                             std::max(later.end, round_up(bytes.end, alignment))};
                }
                if (i % divide_up(item.extents.size(), stages) == 0 && !later.empty()) {
                    free_times_.occupy({offset + later.begin, offset + later.end}, until);
                    until = std::min(until, step);
                }
            }
            free_times_.occupy({offset, offset + item.size_bytes}, until);
        }
    }

    /// Finds places for all the copies of the group of `first`, whose homes depend on one another.
    void find_places(size_t first, int step) {
        if (first < placed_) {
            return;
        }
        const Range steps = draft_.group_steps[group_of(copies_[first].steps.begin)];
        while (placed_ < copies_.size() && copies_[placed_].steps.begin < steps.end) {
            ++placed_;
        }
        see_areas(steps.end);
        free_times_.advance(step);
        FreeTimes trial = free_times_;
        bool moved = !has_kept_copy(first);
        for (size_t i = first; i < placed_ && moved; ++i) {
            places_[i] = trial.soonest(size_of(i));
            moved = places_[i].free_from <= home_steps(copies_[i]).begin ||
                    places_[i].free_from < copies_[i].steps.begin;
            if (moved) {
                trial.occupy({places_[i].offset, places_[i].offset + size_of(i)},
                             copies_[i].steps.end);
            }
        }
        if (moved) {
            free_times_ = std::move(trial);
            return;
        }
        for (size_t i = first; i < placed_; ++i) {
            const int64_t home = offsets_[fixed_.areas.size() + i];
            const ByteRange bytes{home, home + size_of(i)};
            places_[i] = {home,
                          std::min(free_times_.free_from(bytes), home_steps(copies_[i]).begin)};
            free_times_.occupy(bytes, copies_[i].steps.end);
        }
    }

    /// A kept copy outlives areas that `free_times_` has not seen, so it must stay at home.
    [[nodiscard]] bool has_kept_copy(size_t first) const {
        return std::any_of(copies_.begin() + static_cast<ptrdiff_t>(first),
                           copies_.begin() + static_cast<ptrdiff_t>(placed_),
                           [](const Copy& copy) { return copy.kept; });
    }

    /// Whether the job needs the port, and leaves it too little idle time for that copy as well.
    [[nodiscard]] bool would_slow(int step, size_t copy) const {
        const double cycles = job_costs_[static_cast<size_t>(step)].cycles;
        return port_cycles_ > cycles * busy_port_share &&
               port_cycles_ + queued_cycles_ + transfer_cycles_[copy] > cycles;
    }

    bool may_start(size_t copy, int step) {
        const int reader = copies_[copy].steps.begin;
        if (next_cpu_[static_cast<size_t>(step)] < reader ||
            group_of(reader) - group_of(step) > static_cast<size_t>(tasks_ahead_)) {
            return false;
        }
        find_places(copy, step);
        if (places_[copy].free_from > step) {
            return false;
        }
        if (reader == step + 1) {
            return true;
        }
        const EventTime job = clock_.last_job();
        const double queue_end = std::max(clock_.transfers_end(), job.start);
        const bool can_wait = deadlines_[copy] >= time_of(step + 1);
        if (queue_end > job.end || (can_wait && would_slow(step, copy))) {
            return false;
        }
        // A table would wait behind it. That is only worth it if the transfers are behind anyway.
        const int table = next_table_[static_cast<size_t>(step) + 1];
        if (table >= reader) {
            return true;
        }
        const double arrival = time_of(step) + queue_end - job.start + transfer_cycles_[copy];
        return arrival <= time_of(table) || deadlines_[copy] < time_of(table);
    }

    void issue(size_t copy, int step, bool beside) {
        copies_[copy].start = step;
        queued_cycles_ += transfer_cycles_[copy];
        draft_.load_of(copies_[copy]).offset = places_[copy].offset;
        used_bytes_ = std::max(used_bytes_, places_[copy].offset + size_of(copy));
        events_.add_transfer(copy, beside, pending_);
        run_pending({});
    }

    void run_step(int step) {
        const Cost& cost = job_costs_[static_cast<size_t>(step)];
        const double transfers_end = clock_.transfers_end();
        events_.add_step(step, pending_);
        port_cycles_ =
            cost.port_cycles[context_.usage.target.memory.port_index(Memory::Constants)] +
            pending_.back().command_bytes * context_.pricer.command_cycles_per_byte();
        run_pending(cost);
        queued_cycles_ = std::max(transfers_end - clock_.last_job().start, 0.0);
    }

    void run_pending(const Cost& job_cost) {
        for (const Event& event : pending_) {
            const Transfer* transfer = std::get_if<Transfer>(&event.what);
            clock_.add(event,
                       transfer != nullptr ? context_.pricer.transfer_cost(*transfer) : job_cost);
        }
        pending_.clear();
    }

    const PlanContext& context_;
    Draft& draft_;
    std::vector<Copy>& copies_;
    EventMaker events_;
    OverlapClock clock_;
    Trace pending_; ///< Made, and not yet on the clock.
    /// What the port of the constants has to do from the last job's start: that job's reads and
    /// commands, and the transfers that had not ended by then or were issued since.
    double port_cycles_ = 0, queued_cycles_ = 0;
    int tasks_ahead_;
    MemoryItems fixed_; ///< The areas, then the homes.
    std::vector<int64_t> offsets_;
    std::vector<size_t> unseen_; ///< Areas not yet in `free_times_`, the latest first.
    FreeTimes free_times_{0};
    std::vector<FreeTimes::Place> places_;
    size_t placed_ = 0;
    int64_t used_bytes_ = 0;
    std::vector<Cost> job_costs_;
    std::vector<double> transfer_cycles_, step_time_, deadlines_;
    std::vector<int> next_table_, next_cpu_; ///< The first such step from each step on.
};

} // namespace

int64_t place_transfers(const PlanContext& context, Draft& draft, int64_t limit_bytes,
                        int tasks_ahead) {
    return Prefetcher(context, draft, tasks_ahead).run(limit_bytes);
}

} // namespace carina
