#include "plan/strips.hpp"
#include "planning.hpp"

#include <carina/error.hpp>

namespace carina {
namespace {

class Cutting : public Planning {
protected:
    CutWorkload cut(Tiling tiling) {
        output(conv(conv(buffer({1, 12, 12, 4}, BufferRole::Input), 3, 16), 3, 4));
        for (Task& task : workload.tasks) {
            task.allows_strips = true;
        }
        const PlanInputs inputs{workload, chip, model, {}, {}, limits};
        return cut_into_strips(Usage(inputs), {{{"0", "1"}, tiling}});
    }
};

TEST_F(Cutting, AStripHoldsWhatItsKernelReaches) {
    std::vector<std::pair<int, int>> sizes;
    for (const Task& task : cut({3, 2}).workload.tasks) {
        if (task.id.starts_with("0/")) {
            sizes.emplace_back(task.output().shape.h, task.output().shape.w);
        }
    }
    EXPECT_EQ(sizes, (decltype(sizes){{7, 5}, {7, 6}, {7, 5}, {7, 5}, {7, 6}, {7, 5}}));
}

TEST_F(Cutting, TheCheckFindsACopyThatReadsOtherPixels) {
    const CutWorkload right = cut({3, 2});
    verify_strips(workload, right);
    const auto refuses = [&](auto spoil) {
        CutWorkload wrong = right;
        spoil(wrong.workload.tasks[TaskId{8}], wrong); // The first layer, in a middle strip.
        EXPECT_THROW(verify_strips(workload, wrong), Error);
    };
    refuses([](Task& task, CutWorkload&) { task.kernel.pad_left = 1; });
    refuses([](Task& task, CutWorkload&) { task.kernel.pad_top = 1; });
    refuses([](Task& task, CutWorkload&) { task.inputs[0].offset += task.inputs[0].stride_x; });
    refuses([](Task& task, CutWorkload&) { task.inputs[0].offset -= task.inputs[0].stride_y; });
    refuses([](Task& task, CutWorkload&) { --task.inputs[0].shape.w; });
    refuses([](Task& task, CutWorkload& all) { ++all.origins[task.output().buffer].w; });
}

} // namespace
} // namespace carina
