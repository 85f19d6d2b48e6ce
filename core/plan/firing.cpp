// Stripes fire on demand, in rounds. A round asks the group's last tasks for one more stripe, and
// passes that request backwards so that each task knows how far it must get in this round. Then
// each stripe runs as late as it can: just before the stripe that reads it. A skip branch thereby
// lags behind its fork by exactly the rows that the other branch needs, with no special case.
//
// Knowing its share of the round matters at a fork. If one reader wants rows up to 8 and the other
// up to 9, the producer makes them in one stripe and not in two.
#include "plan/firing.hpp"

namespace carina {
namespace {

/// An input of a task, and a task of the same group that writes part of it.
struct Feed {
    const Touch* read = nullptr;
    size_t writer = 0;
};

/// A task of the group. Progress is counted in rows from the end at which the group starts.
struct Member {
    TaskId task{};
    const Touch* written = nullptr;
    int height = 1, stripe = 1, granule = 1;
    int done = 0;
    int goal = 0;               ///< For this round.
    int unfinished_readers = 0; ///< Feeds from this member to unfinished ones.
    std::vector<Feed> feeds;
};

class Firing {
public:
    Firing(const Usage& usage, const Order& order, Range positions, const Schedule& choices,
           bool bottom_up)
        : usage_(usage), bottom_up_(bottom_up) {
        members_.reserve(static_cast<size_t>(positions.size()));
        for (int position = positions.begin; position < positions.end; ++position) {
            const TaskId id = order.tasks[static_cast<size_t>(position)];
            const Task& task = usage.workload.tasks[id];
            members_.push_back({.task = id,
                                .written = &usage.of_task[id].back(),
                                .height = task.output().shape.h,
                                .stripe = stripe_rows_of(task, choices.tasks[id]),
                                .granule = std::max(task.row_granule, 1)});
            for (const TaskId before : usage.predecessors[id]) {
                if (order.positions[before] >= positions.begin) {
                    connect(static_cast<size_t>(order.positions[before] - positions.begin));
                }
            }
        }
    }

    std::vector<Stripe> run() {
        while (set_goals()) {
            for (size_t i = members_.size(); i-- > 0;) {
                while (members_[i].done < members_[i].goal) {
                    fire(members_[i]);
                }
            }
        }
        return std::move(stripes_);
    }

private:
    void connect(size_t writer) {
        for (const Touch& touch : usage_.of_task[members_.back().task]) {
            if (!touch.writes && touch.view->buffer == members_[writer].written->view->buffer) {
                members_.back().feeds.push_back({&touch, writer});
                ++members_[writer].unfinished_readers;
            }
        }
    }

    [[nodiscard]] Range rows(const Member& member, int from, int to) const {
        return bottom_up_ ? Range{member.height - to, member.height - from} : Range{from, to};
    }

    /// The least progress of `progress` or more at which a stripe may end.
    [[nodiscard]] int aligned(const Member& member, int progress) const {
        if (progress >= member.height || member.granule == 1) {
            return std::min(progress, member.height);
        }
        return bottom_up_
                   ? member.height - (member.height - progress) / member.granule * member.granule
                   : std::min(member.height, round_up(progress, member.granule));
    }

    /// The end of a whole stripe that starts at `from`.
    [[nodiscard]] int stripe_end(const Member& member, int from) const {
        return aligned(member, from + member.stripe - member.granule + 1);
    }

    /// How far `writer` must get before the buffer rows `needed` are complete.
    [[nodiscard]] int progress_for(const Member& writer, Range needed) const {
        const Touch& touch = *writer.written;
        const auto pending = [&](int from) {
            return from < writer.height &&
                   rows_touched(usage_, touch, rows(writer, from, writer.height)).meets(needed);
        };
        int progress = writer.done;
        if (touch.follows && writer.stripe < writer.height && pending(progress)) {
            const int span =
                bottom_up_ ? touch.rows.end - needed.begin : needed.end - touch.rows.begin;
            return aligned(writer, divide_up(span, touch.row_step));
        }
        while (pending(progress)) {
            progress = stripe_end(writer, progress);
        }
        return progress;
    }

    /// Advances those of the last tasks that are furthest behind. False when all is done.
    bool set_goals() {
        constexpr double never = 2; // A share of a task's height is at most 1.
        const auto next_share = [&](const Member& member) {
            const bool last = member.unfinished_readers == 0 && member.done < member.height;
            return last ? static_cast<double>(stripe_end(member, member.done)) / member.height
                        : never;
        };
        double share = never;
        for (const Member& member : members_) {
            share = std::min(share, next_share(member));
        }
        if (share > 1) {
            return false;
        }
        for (size_t i = members_.size(); i-- > 0;) {
            Member& member = members_[i];
            if (next_share(member) <= share) {
                member.goal = stripe_end(member, member.done);
            }
            if (member.goal == member.done) {
                continue;
            }
            for (const Feed& feed : member.feeds) {
                Member& writer = members_[feed.writer];
                const Range needed =
                    rows_touched(usage_, *feed.read, rows(member, member.done, member.goal));
                writer.goal = std::max(writer.goal, progress_for(writer, needed));
            }
        }
        return true;
    }

    /// The odd rows of a round go first, so that whole stripes end where the readers' do.
    void fire(Member& member) {
        const int wanted = std::max(member.goal - member.done, 1);
        const int end = std::min(aligned(member, member.done + (wanted - 1) % member.stripe + 1),
                                 stripe_end(member, member.done));
        const Range made = rows(member, member.done, end);
        for (size_t i = member.feeds.size(); i-- > 0;) {
            Member& writer = members_[member.feeds[i].writer];
            const int needed =
                progress_for(writer, rows_touched(usage_, *member.feeds[i].read, made));
            writer.goal = std::max(writer.goal, needed);
            while (writer.done < needed) {
                fire(writer);
            }
            writer.unfinished_readers -= end == member.height ? 1 : 0;
        }
        member.done = end;
        member.goal = std::max(member.goal, end);
        stripes_.push_back({member.task, made});
    }

    const Usage& usage_;
    bool bottom_up_;
    std::vector<Member> members_;
    std::vector<Stripe> stripes_;
};

} // namespace

std::vector<Stripe> fire_stripes(const Usage& usage, const Order& order, Range positions,
                                 const Schedule& choices, bool bottom_up) {
    const TaskId first = order.tasks[static_cast<size_t>(positions.begin)];
    if (!usage.workload.tasks[first].on_npu()) {
        return {{first, {0, 1}}};
    }
    return Firing(usage, order, positions, choices, bottom_up).run();
}

} // namespace carina
