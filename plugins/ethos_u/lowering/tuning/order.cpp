// The CPU and the NPU take turns, the CPU in the even ones. Each task goes into the first turn of
// its kind in which its operands are ready, which gives the fewest calls of the NPU. CPU tasks may
// have effects that no buffer shows, so they keep their order.
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {

void order_tasks(Draft& draft) {
    IdVector<BufferId, size_t> written(draft.buffers.size());
    IdVector<BufferId, size_t> touched(draft.buffers.size());
    std::vector<std::vector<DraftTask>> turns;
    size_t last_cpu_turn = 0;
    for (DraftTask& task : draft.tasks) {
        size_t turn = task.on_npu() ? 0 : last_cpu_turn;
        for (const View& view : task.inputs) {
            turn = std::max(turn, written[view.buffer]);
        }
        for (const View& view : task.outputs) {
            if (draft.buffers[view.buffer].role == BufferRole::State) {
                turn = std::max(turn, touched[view.buffer]);
            }
        }
        turn += (turn % 2 == 1) == task.on_npu() ? 0 : 1;
        last_cpu_turn = task.on_npu() ? last_cpu_turn : turn;
        for (const View& view : task.inputs) {
            touched[view.buffer] = std::max(touched[view.buffer], turn);
        }
        for (const View& view : task.outputs) {
            written[view.buffer] = std::max(written[view.buffer], turn);
            touched[view.buffer] = std::max(touched[view.buffer], turn);
        }
        turns.resize(std::max(turns.size(), turn + 1));
        turns[turn].push_back(std::move(task));
    }
    draft.tasks.clear();
    for (std::vector<DraftTask>& turn : turns) {
        std::ranges::move(turn, std::back_inserter(draft.tasks));
    }
}

} // namespace carina::ethos_u
