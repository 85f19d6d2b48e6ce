// From a Schedule to a Program.
#include "planning.hpp"
#include "reporting/dump.hpp"

#include <carina/error.hpp>

#include <random>

namespace carina {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_F(Planning, ARingHoldsJustTheRowsOfOneStripe) {
    const View inner = conv(buffer({1, 32, 8, 4}, BufferRole::Input), 3, 16);
    output(conv(inner, 3, 4));
    EXPECT_EQ(plan(one_group(1)).program.buffers[inner.buffer].rows, 3);
    Schedule schedule = one_group(4);
    EXPECT_EQ(plan(schedule).program.buffers[inner.buffer].rows, 6);
    schedule.tight_rings = false;
    EXPECT_EQ(plan(schedule).program.buffers[inner.buffer].rows, 12);
}

TEST_F(Planning, ASkipBranchLagsByTheOtherBranchsReach) {
    const View fork = conv(buffer({1, 32, 8, 4}, BufferRole::Input), 1, 16);
    const View branch = conv(conv(fork, 3, 16), 3, 16);
    const View sum = add(fork, branch);
    output(conv(sum, 1, 4));
    const Program program = plan(one_group(1)).program;
    EXPECT_EQ(program.buffers[fork.buffer].rows, 3);
    EXPECT_EQ(program.buffers[sum.buffer].rows, 1);
    EXPECT_EQ(program.buffers[sum.buffer].offset, program.buffers[branch.buffer].offset);
}

TEST_F(Planning, AnOutputOverwritesItsInputUnlessForbidden) {
    output(conv(buffer({1, 32, 8, 4}, BufferRole::Input), 3, 4));
    Schedule schedule = one_group(1);
    EXPECT_EQ(plan(schedule).program.arena_bytes, (32 + 2) * 32);
    limits.keep_inputs = true;
    EXPECT_EQ(plan(schedule).program.arena_bytes, 64 * 32);
    limits.keep_inputs = false;
    schedule.overwrite_rows = false;
    EXPECT_EQ(plan(schedule).program.arena_bytes, 64 * 32);
}

TEST_F(Planning, ReplayCatchesEachKindOfDamage) {
    const View inner = conv(buffer({1, 16, 8, 4}, BufferRole::Input), 3, 16);
    const View last = conv(inner, 3, 4);
    output(last);
    Schedule schedule = one_group(2);
    schedule.tasks[TaskId{1}].staged = true;
    const Program good = plan(schedule).program;
    const auto transfer = std::find_if(good.steps.begin(), good.steps.end(),
                                       [](const Step& s) { return s.kind == StepKind::Transfer; }) -
                          good.steps.begin();
    const std::vector<std::function<void(Program&)>> damages{
        [&](Program& p) { --p.buffers[inner.buffer].rows; },
        [&](Program& p) { p.buffers[last.buffer].offset = p.buffers[inner.buffer].offset; },
        [&](Program& p) { p.steps.pop_back(); },
        [&](Program& p) { p.steps.erase(p.steps.begin()); },
        [&](Program& p) { p.steps.erase(p.steps.begin() + transfer); },
        [&](Program& p) { p.arena_bytes -= 32; },
    };
    for (const auto& damage : damages) {
        Program bad = good;
        damage(bad);
        EXPECT_THAT([&] { check(bad); }, ThrowsMessage<Error>(HasSubstr("replay check failed")));
    }
}

TEST_F(Planning, BrokenRulesAreNamed) {
    output(conv(conv(buffer({1, 16, 8, 4}, BufferRole::Input), 3, 16), 3, 4));
    const auto refusal = [&](const std::function<void(Schedule&)>& edit) -> std::string {
        Schedule schedule = one_group(2);
        edit(schedule);
        try {
            return std::to_string(plan(schedule).program.arena_bytes);
        } catch (const ScheduleError& error) {
            return error.what();
        }
    };
    EXPECT_THAT(refusal([](Schedule& s) {
                    s.groups[0].tasks = {TaskId{1}, TaskId{0}};
                }),
                HasSubstr("on which it depends"));
    EXPECT_THAT(refusal([](Schedule& s) { s.groups[0].tasks.pop_back(); }),
                HasSubstr("in no group"));
    EXPECT_THAT(refusal([](Schedule& s) { s.buffers[BufferId{0}].layout = Layout::Bricks; }),
                HasSubstr("dense"));
    EXPECT_THAT(refusal([](Schedule& s) { s.buffers[BufferId{1}].memory = Memory::Cache; }),
                HasSubstr("dedicated-sram"));
    EXPECT_THAT(refusal([](Schedule& s) {
                    s.tasks[TaskId{0}].loads = {
                        {.mode = LoadMode::Staged, .start = StepName{TaskId{1}, 0}}};
                }),
                HasSubstr("after the step that reads it"));
}

// `make_plan` replays every Program, so no legal schedule may make it throw.
TEST_F(Planning, RandomSchedulesPassTheReplayAndRepeat) {
    std::minstd_rand random(1);
    const auto below = [&](size_t limit) { return static_cast<int>(random() % limit); };
    for (int trial = 0; trial < 300; ++trial) {
        workload = {};
        std::vector<View> made{buffer({1, 5 + below(20), 1 + below(5), 3}, BufferRole::Input)};
        for (int i = 0; i < 7; ++i) {
            const View x =
                below(3) == 0 ? made[static_cast<size_t>(below(made.size()))] : made.back();
            const auto twin = std::find_if(made.begin(), made.end(),
                                           [&](const View& v) { return v.shape == x.shape; });
            const int kind = below(6);
            made.push_back(
                kind == 0 && x.shape.h < 30 ? upscale(x)
                : kind <= 2                 ? add(*twin, x)
                            : conv(x, 1 + 2 * below(3), below(2) == 0 ? 3 : 40, 1 + below(5) / 4));
        }
        output(made.back());
        Schedule schedule = one_group(0);
        schedule.groups.clear();
        for (const TaskId id : workload.tasks.ids()) {
            if (schedule.groups.empty() || below(3) == 0) {
                schedule.groups.push_back({.bottom_up = below(2) == 0});
            }
            schedule.groups.back().tasks.push_back(id);
            schedule.tasks[id] = {
                .stripe_rows = below(5), .slice_depth = 16 * below(2), .staged = below(2) == 0};
            if (has_weights(workload.tasks[id].kind) && below(2) == 0) {
                schedule.tasks[id].loads = {{.mode = LoadMode::Kept}};
            }
        }
        const Plan first = plan(schedule);
        ASSERT_GE(first.program.arena_bytes, first.program.live_bytes);
        ASSERT_EQ(print(workload, plan(first.schedule).program), print(workload, first.program));
    }
}

} // namespace
} // namespace carina
