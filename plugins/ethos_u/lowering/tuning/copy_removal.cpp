// A copy that covers the whole of one buffer says where each of that buffer's bytes lies in
// another. If all views of the first can be written as views of the second, it and the copy can go.
#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/sketch/nest.hpp"
#include "ethos_u/lowering/sketch/proven.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

/// A concatenation may hold room ahead of time for up to 1 / `max_waste` of the largest buffer, or
/// for more if it waits at most `max_wait_tasks`.
constexpr int max_waste = 8;
constexpr size_t max_wait_tasks = 8;

/// A byte's offset in the old buffer is a number with one digit for each loop, the last one lowest.
/// In the new buffer each digit has another weight.
std::optional<Nest> relocation_of(const View& old_view, const View& new_view, const Buffer& old) {
    const auto in_bytes = [](const View& view) {
        Strided value = strided_of(view);
        value.axes.back() = {view.shape.c * size_of(view.type), 1};
        return value;
    };
    Nest nest = nest_of(in_bytes(old_view), in_bytes(new_view));
    std::ranges::sort(nest.loops, std::greater{}, &Loop::from);
    join_loops(nest);
    int64_t covered = old.size_bytes();
    for (const Loop& loop : nest.loops) {
        if (loop.from * loop.size != covered) {
            return std::nullopt;
        }
        covered = loop.from;
    }
    return covered == 1 && nest.from.offset == 0 ? std::optional(nest) : std::nullopt;
}

/// Nothing if counting through the view would carry from one digit into the next.
std::optional<View> relocated(View view, const Nest& relocation) {
    int64_t channel_stride = 1;
    const std::array<std::pair<int64_t, int64_t*>, 4> axes{
        {{view.shape.n, &view.stride_n},
         {view.shape.h, &view.stride_y},
         {view.shape.w, &view.stride_x},
         {int64_t{view.shape.c} * size_of(view.type), &channel_stride}}};
    std::array<int64_t, 4> strides{};
    int64_t offset = relocation.to.offset;
    for (const Loop& digit : relocation.loops) {
        int64_t low = view.offset / digit.from % digit.size;
        int64_t high = low;
        offset += low * digit.to;
        for (size_t i = 0; i < axes.size(); ++i) {
            const int64_t step = *axes[i].second / digit.from % digit.size;
            (step < 0 ? low : high) += step * (axes[i].first - 1);
            strides[i] += step * digit.to;
        }
        if (low < 0 || high >= digit.size) {
            return std::nullopt;
        }
    }
    for (size_t i = 0; i < axes.size(); ++i) {
        if (axes[i].first > 1) {
            *axes[i].second = strides[i];
        }
    }
    view.buffer = relocation.to.buffer;
    view.offset = offset;
    return channel_stride == 1 ? std::optional(view) : std::nullopt;
}

bool is_aligned(const View& view) {
    const int element = size_of(view.type);
    return view.offset % element == 0 && view.stride_n % element == 0 &&
           view.stride_y % element == 0 && view.stride_x % element == 0;
}

struct Operands {
    std::vector<View> inputs, outputs;
};

std::optional<Operands> relocated(const SketchTask& task, const Nest& relocation,
                                  const Buffer& target) {
    Operands moved{task.inputs, task.outputs};
    for (std::vector<View>* views : {&moved.inputs, &moved.outputs}) {
        for (View& view : *views) {
            if (view.buffer == relocation.from.buffer) {
                const std::optional<View> placed = relocated(view, relocation);
                if (!placed || !is_aligned(*placed)) {
                    return std::nullopt;
                }
                view = *placed;
            }
        }
    }
    const View& output = moved.outputs.front();
    const bool illegal = std::ranges::any_of(moved.inputs, [&](const View& input) {
        return std::min({input.stride_n, input.stride_y, input.stride_x}) < 0 ||
               (input.buffer == output.buffer && may_overlap(input, output, target));
    });
    return illegal ? std::nullopt : std::optional(moved);
}

class Remover {
public:
    explicit Remover(Sketch& sketch) : sketch_(sketch), uses_(uses_of(sketch)) {
        for (const Buffer& buffer : sketch.buffers) {
            largest_bytes_ = std::max(
                largest_bytes_, buffer.role == BufferRole::Constant ? 0 : buffer.size_bytes());
        }
    }

    void try_copy(size_t index) {
        SketchTask& copy = sketch_.tasks[index];
        const View from = copy.input();
        const View to = copy.output();
        const BufferRole source = sketch_.buffers[from.buffer].role;
        // The state changes over time, so it matters when it is read and written.
        if (from.buffer == to.buffer || source == BufferRole::State ||
            source == BufferRole::Constant ||
            sketch_.buffers[to.buffer].role == BufferRole::State) {
            return;
        }
        copy.removed = true;
        copy.removed = (!is_long_skip(index) && dissolve(from, to)) || dissolve(to, from);
    }

private:
    /// Whether the copy brings an early result into a large concatenation. Written there at once,
    /// the result would keep room for all the other parts while it waits.
    [[nodiscard]] bool is_long_skip(size_t index) const {
        const BufferId source = sketch_.tasks[index].input().buffer;
        const Buffer& whole = sketch_.buffers[sketch_.tasks[index].output().buffer];
        const int64_t others = whole.size_bytes() - sketch_.buffers[source].size_bytes();
        const Uses& uses = uses_[source];
        return is_private(whole) && others * max_waste >= largest_bytes_ &&
               uses.readers.size() > 1 && !uses.writers.empty() &&
               index > uses.writers.back() + max_wait_tasks;
    }

    /// Moves everything in the buffer of `old_view` to where `new_view` says.
    bool dissolve(const View& old_view, const View& new_view) {
        const Buffer& old = sketch_.buffers[old_view.buffer];
        const std::optional<Nest> relocation =
            is_private(old) ? relocation_of(old_view, new_view, old) : std::nullopt;
        if (!relocation) {
            return false;
        }
        const Uses& uses = uses_[old_view.buffer];
        std::vector<std::pair<size_t, Operands>> changes;
        for (const std::vector<size_t>* users : {&uses.writers, &uses.readers}) {
            for (const size_t user : *users) {
                if (sketch_.tasks[user].removed) {
                    continue;
                }
                std::optional<Operands> moved =
                    relocated(sketch_.tasks[user], *relocation, sketch_.buffers[new_view.buffer]);
                if (!moved || !std::ranges::all_of(moved->inputs, [&](const View& input) {
                        return may_read(sketch_, input);
                    })) {
                    return false;
                }
                if (!sketch_.dialect->writes_backwards && !sketch_.tasks[user].copies &&
                    std::min(moved->outputs[0].stride_y, moved->outputs[0].stride_x) < 0) {
                    return false;
                }
                changes.emplace_back(user, std::move(*moved));
            }
        }
        for (auto& [user, operands] : changes) {
            sketch_.tasks[user].inputs = std::move(operands.inputs);
            sketch_.tasks[user].outputs = std::move(operands.outputs);
        }
        Uses& heirs = uses_[new_view.buffer];
        heirs.readers.insert(heirs.readers.end(), uses.readers.begin(), uses.readers.end());
        heirs.writers.insert(heirs.writers.end(), uses.writers.begin(), uses.writers.end());
        return true;
    }

    Sketch& sketch_;
    IdVector<BufferId, Uses> uses_;
    int64_t largest_bytes_ = 0;
};

} // namespace

void remove_copies(Sketch& sketch) {
    Remover remover(sketch);
    for (size_t i = sketch.tasks.size(); i-- > 0;) {
        if (sketch.tasks[i].copies) {
            remover.try_copy(i);
        }
    }
    erase_removed(sketch);
}

} // namespace carina::ethos_u
