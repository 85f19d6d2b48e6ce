// Planning on a made-up chip, since core knows no real one.
#pragma once

#include "plan/plan.hpp"
#include "plan/replay.hpp"

#include <gmock/gmock.h>

namespace carina {

class AnyChip final : public Architecture {
public:
    [[nodiscard]] Chip chip() const override { return {}; }
    [[nodiscard]] Lowering lower(const Graph&, Form) const override { return {}; }
    [[nodiscard]] std::string operator_manual() const override { return {}; }
    void describe(const Task&, Job&) const override {}
    [[nodiscard]] std::vector<Block> blocks(const Job& job) const override {
        return {{1, 2, 16}, {job.output.shape.h, 2, job.output.shape.c}};
    }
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

} // namespace carina
