// The CPU and the NPU take turns, the CPU in the even ones. Each task goes into the first turn of
// its kind in which its operands are ready, which gives the fewest calls of the NPU. CPU tasks may
// have effects that no buffer shows, so they keep their order. NPU tasks then move to the last
// turn that will do, if less memory has to outlast the CPU's turns that way.
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

using Turns = std::vector<size_t>; ///< One for each task.

bool is_state(const Sketch& sketch, const View& view) {
    return sketch.buffers[view.buffer].role == BufferRole::State;
}

Turns earliest_turns(const Sketch& sketch) {
    IdVector<BufferId, size_t> written(sketch.buffers.size());
    IdVector<BufferId, size_t> touched(sketch.buffers.size());
    Turns turns;
    size_t last_cpu_turn = 0;
    for (const SketchTask& task : sketch.tasks) {
        size_t turn = task.on_npu() ? 0 : last_cpu_turn;
        for (const View& view : task.inputs) {
            turn = std::max(turn, written[view.buffer]);
        }
        for (const View& view : task.outputs) {
            turn = std::max(turn, is_state(sketch, view) ? touched[view.buffer] : 0);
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
        turns.push_back(turn);
    }
    return turns;
}

Turns latest_turns(const Sketch& sketch, Turns turns) {
    size_t last_npu_turn = 0;
    for (const size_t turn : turns) {
        last_npu_turn = std::max(last_npu_turn, turn % 2 * turn);
    }
    IdVector<BufferId, size_t> deadlines(sketch.buffers.size(), last_npu_turn);
    const auto holds_state = [&](const View& view) { return is_state(sketch, view); };
    for (size_t i = turns.size(); i-- > 0;) {
        const SketchTask& task = sketch.tasks[i];
        if (task.on_npu() && !holds_state(task.output()) &&
            std::ranges::none_of(task.inputs, holds_state)) {
            turns[i] = deadlines[task.output().buffer];
        }
        for (const View& view : task.inputs) {
            const size_t npu_turn = task.on_npu() || turns[i] == 0 ? turns[i] : turns[i] - 1;
            deadlines[view.buffer] = std::min(deadlines[view.buffer], npu_turn);
        }
    }
    return turns;
}

/// The most bytes that are in use at some time during one of the CPU's turns.
int64_t cpu_peak(const Sketch& sketch, const Turns& turns) {
    const size_t end = std::ranges::max(turns) + 1;
    std::vector<int64_t> changes(end + 1);
    const IdVector<BufferId, Uses> uses = uses_of(sketch);
    for (const BufferId id : sketch.buffers.ids()) {
        const Buffer& buffer = sketch.buffers[id];
        size_t first = buffer.role == BufferRole::Input ? 0 : end;
        size_t last = buffer.role == BufferRole::Output ? end - 1 : 0;
        for (const size_t writer : uses[id].writers) {
            first = std::min(first, turns[writer]);
        }
        for (const size_t reader : uses[id].readers) {
            last = std::max(last, turns[reader]);
        }
        if (first <= last) {
            changes[first] += buffer.size_bytes();
            changes[last + 1] -= buffer.size_bytes();
        }
    }
    int64_t peak = 0;
    int64_t live = 0;
    for (size_t turn = 0; turn < end; ++turn) {
        live += changes[turn];
        peak = turn % 2 == 0 ? std::max(peak, live) : peak;
    }
    return peak;
}

} // namespace

void order_tasks(Sketch& sketch) {
    if (sketch.tasks.empty()) {
        return;
    }
    Turns turns = earliest_turns(sketch);
    if (const Turns late = latest_turns(sketch, turns);
        late != turns && cpu_peak(sketch, late) < cpu_peak(sketch, turns)) {
        turns = late;
    }
    std::vector<std::vector<SketchTask>> tasks(std::ranges::max(turns) + 1);
    for (size_t i = 0; i < turns.size(); ++i) {
        tasks[turns[i]].push_back(std::move(sketch.tasks[i]));
    }
    sketch.tasks.clear();
    for (std::vector<SketchTask>& turn : tasks) {
        std::ranges::move(turn, std::back_inserter(sketch.tasks));
    }
}

} // namespace carina::ethos_u
