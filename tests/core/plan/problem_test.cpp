// What a scheduler is told about blocks and time.
#include "planning.hpp"

#include <carina/error.hpp>

#include <numeric>

namespace carina {
namespace {

using testing::ElementsAre;

/// A block takes 10 ticks. A transfer waits for 6, and then takes one for each byte.
struct TickModel final : PerformanceModel {
    [[nodiscard]] Cost cost(const Job& job) const override {
        const int blocks = divide_up(job.output.shape.h, job.block.height);
        return {(likes_low_blocks ? job.block.height : blocks) * 10 * tick};
    }
    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        const double flowing = static_cast<double>(transfer.size_bytes) * tick;
        return {6 * tick + flowing, Cause::TransferWait, {flowing, flowing}};
    }
    [[nodiscard]] Issue issue() const override { return {.transfers_in_flight = in_flight}; }

    double tick = 1;
    int in_flight = 1;
    bool likes_low_blocks = false;
};

/// Two convolutions in stripes of 8 of their 16 rows. The second stages its 64 bytes of weights.
class Asking : public Planning {
protected:
    Asking() {
        output(conv(conv(buffer({1, 16, 8, 4}, BufferRole::Input), 3, 48), 3, 4));
        schedule = one_group(8);
        schedule.groups = {{{first}}, {{second}}};
        schedule.tasks[second].staged = true;
    }

    void ask(const std::function<void(Problem&)>& questions) const {
        struct Asker final : Scheduler {
            std::function<void(Problem&)> questions;
            Schedule schedule(Problem& problem) const override {
                questions(problem);
                return problem.baseline();
            }
        } asker;
        asker.questions = questions;
        make_plan({workload, chip, guide, {}, target, limits}, asker);
    }

    /// Every answer that is a time.
    [[nodiscard]] std::vector<double> times() const {
        std::vector<double> all;
        ask([&](Problem& problem) {
            Schedule placed = schedule;
            problem.place_transfers(placed, 1 << 20);
            const TaskCost cost = problem.price(second, placed, false);
            all = {cost.cycles, cost.port_cycles, cost.transfer_cycles,
                   problem.transfer_cycles_per_byte(), problem.evaluate(placed).cycles};
            for (const TimedStep& step : problem.timeline(placed)) {
                all.insert(all.end(), {step.start, step.end});
            }
        });
        return all;
    }

    const TaskId first{0}, second{1};
    Schedule schedule;
    TickModel guide;
    Target target;
};

TEST_F(Asking, BlocksAreTheArchitecturesForTheChosenStripeAndSlice) {
    ask([&](Problem& problem) {
        EXPECT_THAT(problem.blocks(first, problem.baseline()),
                    ElementsAre(Block{1, 2, 16}, Block{16, 2, 48}));
        schedule.tasks[first].slice_depth = 32;
        EXPECT_THAT(problem.blocks(first, schedule), ElementsAre(Block{1, 2, 16}, Block{8, 2, 32}));
        EXPECT_THROW((void)problem.blocks(TaskId{2}, schedule), ScheduleError);
    });
}

TEST_F(Asking, TheGuideIsOfferedAndChoosesTheBlock) {
    for (const bool low : {false, true}) {
        guide.likes_low_blocks = low;
        ask([&](Problem& problem) {
            EXPECT_EQ(&problem.guide(), &guide);
            EXPECT_EQ(problem.price(first, schedule, false).block.height, low ? 1 : 8);
        });
    }
}

TEST_F(Asking, TheTimelineShowsWhereAJobWaits) {
    ask([&](Problem& problem) {
        using enum StepKind;
        std::vector<std::tuple<StepKind, TaskId, Range, double, double>> seen;
        double charged = 0, waited = 0;
        for (const TimedStep& step : problem.timeline(schedule)) {
            seen.emplace_back(step.kind, step.task, step.rows, step.start, step.end);
            charged += std::reduce(step.cycles.begin(), step.cycles.end());
            waited += step.cycles[index_of(Cause::TransferWait)];
        }
        // The transfer starts beside the job before its reader, which hides 10 of its 70 cycles.
        EXPECT_THAT(seen, ElementsAre(std::tuple(Job, first, Range{0, 8}, 0, 10),
                                      std::tuple(Job, first, Range{8, 16}, 10, 20),
                                      std::tuple(Transfer, second, Range{}, 10, 80),
                                      std::tuple(Job, second, Range{0, 8}, 80, 90),
                                      std::tuple(Job, second, Range{8, 16}, 90, 100)));
        EXPECT_EQ(waited, 60);
        EXPECT_EQ(charged, 100);
        EXPECT_EQ(problem.evaluate(schedule).cycles, 100);
        problem.place_transfers(schedule, 1 << 20);
        EXPECT_EQ(problem.timeline(schedule).back().end, 90);
        schedule.groups.pop_back();
        EXPECT_THROW(problem.timeline(schedule), ScheduleError);
    });
}

// Any cycle that came from elsewhere than the guide would not grow with it.
TEST_F(Asking, AGuideThatIsFourTimesSlowerMakesEveryTimeFourTimesLonger) {
    target.chip.job_command_bytes = 8;
    target.chip.repeat_command_bytes = target.chip.transfer_command_bytes = 4;
    std::vector<double> expected = times();
    for (double& time : expected) {
        time *= 4;
    }
    guide.tick = 4;
    EXPECT_EQ(times(), expected);
}

TEST_F(Asking, TheGuideAndNotTheChipSaysHowTransfersOverlap) {
    const std::vector<double> before = times();
    target.chip.transfers_in_flight = 2;
    EXPECT_EQ(times(), before);
    guide.in_flight = 2;
    EXPECT_NE(times(), before);
}

} // namespace
} // namespace carina
