// A task is dead if no later live one reads a byte that it writes, such as a PAD that its
// convolution has seen through.
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {

void drop_dead_tasks(Sketch& sketch) {
    IdVector<BufferId, std::vector<View>> later_reads(sketch.buffers.size());
    for (size_t i = sketch.tasks.size(); i-- > 0;) {
        SketchTask& task = sketch.tasks[i];
        if (task.on_npu() && is_private(sketch.buffers[task.output().buffer])) {
            const View& output = task.output();
            const std::vector<View>& reads = later_reads[output.buffer];
            task.removed = std::none_of(reads.rbegin(), reads.rend(), [&](const View& read) {
                return may_overlap(read, output, sketch.buffers[output.buffer]);
            });
        }
        for (size_t k = 0; !task.removed && k < task.inputs.size(); ++k) {
            later_reads[task.inputs[k].buffer].push_back(task.inputs[k]);
        }
    }
    erase_removed(sketch);
}

} // namespace carina::ethos_u
