#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {

IdVector<BufferId, Uses> uses_of(const Draft& draft) {
    IdVector<BufferId, Uses> uses(draft.buffers.size());
    for (size_t i = 0; i < draft.tasks.size(); ++i) {
        const auto note = [i](std::vector<size_t>& tasks) {
            if (tasks.empty() || tasks.back() != i) {
                tasks.push_back(i);
            }
        };
        for (const View& view : draft.tasks[i].inputs) {
            note(uses[view.buffer].readers);
        }
        for (const View& view : draft.tasks[i].outputs) {
            note(uses[view.buffer].writers);
        }
    }
    return uses;
}

bool is_private(const Buffer& buffer) {
    return buffer.role == BufferRole::Temporary && !buffer.tensor;
}

bool is_pointwise(const DraftTask& task) {
    return task.on_npu() && task.kernel == Kernel{} &&
           task.input().shape.h == task.output().shape.h &&
           task.input().shape.w == task.output().shape.w;
}

void erase_removed(Draft& draft) {
    std::erase_if(draft.tasks, [](const DraftTask& task) { return task.removed; });
}

void drop_dead_tasks(Draft& draft) {
    IdVector<BufferId, std::vector<View>> later_reads(draft.buffers.size());
    for (size_t i = draft.tasks.size(); i-- > 0;) {
        DraftTask& task = draft.tasks[i];
        if (task.on_npu() && is_private(draft.buffers[task.output().buffer])) {
            const View& output = task.output();
            const std::vector<View>& reads = later_reads[output.buffer];
            task.removed = std::none_of(reads.rbegin(), reads.rend(), [&](const View& read) {
                return may_overlap(read, output, draft.buffers[output.buffer]);
            });
        }
        for (size_t k = 0; !task.removed && k < task.inputs.size(); ++k) {
            later_reads[task.inputs[k].buffer].push_back(task.inputs[k]);
        }
    }
    erase_removed(draft);
}

} // namespace carina::ethos_u
