// Planning on a made-up chip, since core knows no real one.
#include "plan/plan.hpp"
#include "plan/replay.hpp"
#include "reporting/dump.hpp"

#include <carina/error.hpp>

#include <gmock/gmock.h>

#include <random>

namespace carina {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class AnyChip final : public Architecture {
public:
    [[nodiscard]] Chip chip() const override { return {}; }
    [[nodiscard]] Lowering lower(const Graph&, Form) const override { return {}; }
    [[nodiscard]] std::string operator_manual() const override { return {}; }
    void describe(const Task&, Job&) const override {}
    [[nodiscard]] std::vector<Block> blocks(const Job&) const override { return {{2, 2, 16}}; }
    [[nodiscard]] std::string refuse_block(const Job&) const override { return {}; }
    [[nodiscard]] std::vector<ConstantNeed> constants(const Workload& workload, TaskId task,
                                                      const Block&, Range channels) const override {
        if (!has_weights(workload.tasks[task].kind)) {
            return {};
        }
        return {{ConstantRole::Weights,
                 {static_cast<int>(task) % 3, channels.begin, channels.end},
                 64}};
    }
    [[nodiscard]] Packed pack(const Workload&, TaskId, const Block&, Range,
                              ConstantRole) const override {
        return {Bytes(std::vector<uint8_t>(64))};
    }
};

class EvenModel final : public PerformanceModel {
public:
    [[nodiscard]] Cost cost(const Job&) const override { return {100}; }
    [[nodiscard]] Cost cost(const Transfer&) const override {
        return {70, Cause::TransferWait, {0, 70}};
    }
};

class Planning : public testing::Test {
protected:
    View buffer(Shape4 shape, BufferRole role = BufferRole::Temporary) {
        const BufferId id = workload.buffers.add({.name = std::to_string(workload.buffers.size()),
                                                  .shape = shape,
                                                  .role = role,
                                                  .may_be_bricks = role == BufferRole::Temporary});
        return dense_view(id, DataType::Int8, shape);
    }

    View add_task(TaskKind kind, Kernel kernel, std::vector<View> inputs, Shape4 shape) {
        const View output = buffer(shape);
        workload.tasks.add({.id = std::to_string(workload.tasks.size()),
                            .kind = kind,
                            .kernel = kernel,
                            .inputs = std::move(inputs),
                            .outputs = {output},
                            .row_granule = kernel.upscale == Upscale::None ? 1 : 2,
                            .depth_granule = has_weights(kind) ? 16 : 0});
        return output;
    }

    View conv(const View& x, int size, int depth, int stride = 1) {
        const Kernel kernel{size, size, stride, stride, 1, 1, size / 2, size / 2};
        return add_task(TaskKind::Convolution, kernel, {x},
                        {1, divide_up(x.shape.h, stride), divide_up(x.shape.w, stride), depth});
    }

    View upscale(const View& x) {
        return add_task(TaskKind::AveragePool, {.upscale = Upscale::Nearest}, {x},
                        {1, x.shape.h * 2, x.shape.w * 2, x.shape.c});
    }

    View add(const View& a, const View& b) { return add_task(TaskKind::Add, {}, {a, b}, a.shape); }

    void output(const View& view) {
        workload.buffers[view.buffer].role = BufferRole::Output;
        workload.buffers[view.buffer].may_be_bricks = false;
    }

    [[nodiscard]] Schedule one_group(int stripe_rows) const {
        Schedule schedule{.groups = {{}}};
        for (const TaskId id : workload.tasks.ids()) {
            schedule.groups[0].tasks.push_back(id);
            schedule.tasks.add({.stripe_rows = stripe_rows});
        }
        schedule.buffers.resize(workload.buffers.size());
        return schedule;
    }

    [[nodiscard]] Plan plan(const Schedule& schedule) const {
        verify_workload(workload);
        return make_plan({workload, chip, model, {}, {}, limits}, schedule);
    }

    void check(const Program& program) const { replay(workload, program, {}, limits); }

    Workload workload;
    Limits limits;
    AnyChip chip;
    EvenModel model;
};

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
