// What the tuning passes share.
#include "ethos_u/lowering/tuning/tuning.hpp"

namespace carina::ethos_u {

IdVector<BufferId, Uses> uses_of(const Sketch& sketch) {
    IdVector<BufferId, Uses> uses(sketch.buffers.size());
    for (size_t i = 0; i < sketch.tasks.size(); ++i) {
        const auto note = [i](std::vector<size_t>& tasks) {
            if (tasks.empty() || tasks.back() != i) {
                tasks.push_back(i);
            }
        };
        for (const View& view : sketch.tasks[i].inputs) {
            note(uses[view.buffer].readers);
        }
        for (const View& view : sketch.tasks[i].outputs) {
            note(uses[view.buffer].writers);
        }
    }
    return uses;
}

bool is_private(const Buffer& buffer) {
    return buffer.role == BufferRole::Temporary && !buffer.tensor;
}

bool is_pointwise(const SketchTask& task) {
    return task.on_npu() && task.kind != TaskKind::Other && task.kernel == Kernel{} &&
           task.input().shape.h == task.output().shape.h &&
           task.input().shape.w == task.output().shape.w;
}

void erase_removed(Sketch& sketch) {
    std::erase_if(sketch.tasks, [](const SketchTask& task) { return task.removed; });
}

} // namespace carina::ethos_u
