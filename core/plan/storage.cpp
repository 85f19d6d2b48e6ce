// A row is occupied from the first stripe that touches it to the last. So at any stripe, the rows
// in use lie within both the span of all touches so far and the span of all touches to come. The
// widest such overlap is the height of a ring. A buffer that outlives the group, or precedes it,
// stays whole, but grows or shrinks by the same rule, and the allocator may use the rest.
//
// For example, a 3x3 convolution that makes its row 5 reads rows 4 to 6. Rows 0 to 6 have been
// touched by then, and rows from 4 on are still to be read, so the ring needs 3 rows.
#include "plan/storage.hpp"

namespace carina {
namespace {

struct StripeTouch {
    int stripe = 0;
    Range rows;
    bool writes = false;
};

struct GroupView {
    const Usage& usage;
    const Order& order;
    Range positions;
    const Schedule& choices;
};

/// Whether the task writes each element of its output where it read that element of `input`, if
/// the two buffers are placed alike.
bool maps_in_place(const Task& task, const View& input) {
    const View& output = task.output();
    const auto alike = [](int count, int64_t a, int64_t b) { return count == 1 || a == b; };
    return allows_in_place(task) && size_of(input.type) == size_of(output.type) &&
           input.shape == output.shape && input.offset == output.offset &&
           alike(input.shape.n, input.stride_n, output.stride_n) &&
           alike(input.shape.h, input.stride_y, output.stride_y) &&
           alike(input.shape.w, input.stride_x, output.stride_x);
}

bool may_overwrite(const GroupView& group, TaskId id, const Touch& read) {
    const Usage& usage = group.usage;
    const Task& task = usage.workload.tasks[id];
    const BufferId from = read.view->buffer;
    const BufferId to = task.output().buffer;
    const Buffer& input = usage.workload.buffers[from];
    const Buffer& output = usage.workload.buffers[to];
    const Layout layout = layout_of(usage, group.choices, from);
    const bool one_step = task.output().shape.n == 1 &&
                          stripe_rows_of(task, group.choices.tasks[id]) == task.output().shape.h;
    if (!maps_in_place(task, *read.view) || output.role == BufferRole::State ||
        lies_apart(usage, from) || lies_apart(usage, to) ||
        group.order.lives[from].end != group.order.positions[id] + 1 ||
        !(read.follows || one_step) || input.rows() != output.rows() ||
        input.row_bytes() != output.row_bytes() ||
        read.view->shape.elements() * size_of(read.view->type) != input.size_bytes() ||
        layout != layout_of(usage, group.choices, to) ||
        (layout == Layout::Bricks && input.shape != output.shape) ||
        memory_of(usage, group.choices, from) != memory_of(usage, group.choices, to)) {
        return false;
    }
    return std::ranges::all_of(usage.of_buffer[from], [&](const Touch& other) {
        return other.task == id
                   ? maps_in_place(task, *other.view)
                   : other.writes || group.order.positions[other.task] < group.positions.begin;
    });
}

/// The input that the task overwrites. The youngest is best: an older one may well be whole.
std::optional<BufferId> overwritten_input(const GroupView& group, TaskId id) {
    std::optional<BufferId> best;
    if (!allows_in_place(group.usage.workload.tasks[id]) || !group.choices.tasks[id].in_place) {
        return best;
    }
    for (const Touch& touch : group.usage.of_task[id]) {
        const BufferId buffer = touch.view->buffer;
        if (!touch.writes && may_overwrite(group, id, touch) &&
            (!best || group.order.lives[buffer].begin > group.order.lives[*best].begin)) {
            best = buffer;
        }
    }
    return best;
}

Range overlap(Range a, Range b) {
    return a.meets(b) ? Range{std::max(a.begin, b.begin), std::min(a.end, b.end)} : Range{};
}

/// The rows that count as touched before `cut`, and from it on.
std::pair<Range, Range> rows_around(const Usage& usage, const Order& order, const Schedule& choices,
                                    BufferId id, int cut) {
    const Buffer& buffer = usage.workload.buffers[id];
    const Range all{0, buffer.rows()}, life = order.lives[id];
    if (!buffer.lives_by_rows || !choices.overwrite_rows) {
        return {life.begin < cut ? all : Range{}, life.end > cut ? all : Range{}};
    }
    Range before = life.begin < 0 ? all : Range{};
    Range after = life.end > std::ssize(order.tasks) ? all : Range{};
    for (const Touch& touch : usage.of_buffer[id]) {
        Range& side = order.positions[touch.task] < cut ? before : after;
        side = hull(side, touch.rows);
    }
    return {before, after};
}

/// The rows in use at each touch, and between it and the next.
std::vector<std::pair<Range, Range>> rows_in_use(const std::vector<StripeTouch>& touches,
                                                 Range before, Range after) {
    std::vector<Range> to_come(touches.size() + 1, after);
    for (size_t i = touches.size(); i-- > 0;) {
        to_come[i] = hull(to_come[i + 1], touches[i].rows);
    }
    std::vector<std::pair<Range, Range>> in_use(touches.size());
    for (size_t i = 0; i < touches.size(); ++i) {
        before = hull(before, touches[i].rows);
        in_use[i] = {overlap(before, to_come[i]), overlap(before, to_come[i + 1])};
    }
    return in_use;
}

bool may_be_ring(const GroupView& group, const Storage& storage) {
    return storage.born && storage.dies &&
           (group.choices.dense_rings ||
            layout_of(group.usage, group.choices, storage.buffers[0]) == Layout::Bricks) &&
           std::ranges::all_of(storage.buffers, [&](BufferId buffer) {
               return group.usage.may_be_ring[buffer] != 0;
           });
}

/// A ring in which the stripe being written never lies on the stripe last read.
int loose_ring_rows(const std::vector<StripeTouch>& touches, int tight_rows) {
    int read = 1;
    int written = 1;
    for (const StripeTouch& touch : touches) {
        int& most = touch.writes ? written : read;
        most = std::max(most, touch.rows.size());
    }
    return round_up(tight_rows + written, read);
}

void measure(const GroupView& group, const std::vector<StripeTouch>& touches, int stripe_count,
             Storage& storage) {
    const Usage& usage = group.usage;
    const BufferId first = storage.buffers.front();
    const int64_t row = row_bytes_of(usage, first, layout_of(usage, group.choices, first));
    const Range all{0, usage.workload.buffers[first].rows()};
    storage.memory = memory_of(usage, group.choices, first);
    storage.apart = lies_apart(usage, first);
    storage.born = group.order.lives[first].begin >= group.positions.begin;
    storage.dies = group.order.lives[storage.buffers.back()].end <= group.positions.end;
    storage.rows = all.end;
    Item& item = storage.item;
    item.steps = {storage.born ? touches.front().stripe : 0,
                  storage.dies ? touches.back().stripe + 1 : stripe_count};
    const BufferId last = storage.buffers.back();
    const auto [before, from_begin] =
        rows_around(usage, group.order, group.choices, first, group.positions.begin);
    const auto [until_end, after] =
        rows_around(usage, group.order, group.choices, last, group.positions.end);
    const Range found = overlap(before, from_begin), left = overlap(until_end, after);
    const bool in_part = (!storage.born && found != all) || (!storage.dies && left != all);
    if (in_part || (stripe_count > 1 && (storage.born || storage.dies))) {
        const auto in_use = rows_in_use(touches, before, after);
        if (may_be_ring(group, storage)) {
            int rows = 1;
            for (const auto& use : in_use) {
                rows = std::max(rows, use.first.size());
            }
            rows = group.choices.tight_rings ? rows : loose_ring_rows(touches, rows);
            storage.rows = std::min(rows, all.end);
        }
        if (storage.rows == all.end && group.choices.overwrite_rows) {
            item.extents.reserve(2 * touches.size());
            for (size_t i = 0; i < touches.size(); ++i) {
                const auto [during, later] = in_use[i];
                item.set_extent(touches[i].stripe, {during.begin * row, during.end * row});
                item.set_extent(touches[i].stripe + 1, {later.begin * row, later.end * row});
            }
        }
    }
    item.size_bytes = round_up(storage.rows * row, usage.target.chip.alignment_bytes);
    const auto bytes_of = [&](Range rows) {
        return rows == all ? ByteRange{0, item.size_bytes}
                           : ByteRange{rows.begin * row, rows.end * row};
    };
    storage.found = bytes_of(found);
    storage.left = bytes_of(left);
}

/// A conversion on the CPU goes through its elements in order. So a narrower output may start where
/// its input does, and a narrower input may end where its output does. The wider one gives up that
/// part for this step. No third buffer can take it, provided that a step before (or after) this one
/// has both alive, or that there is no third buffer.
void let_conversion_overlap(const GroupView& group, std::vector<Storage>& storage) {
    const Order& order = group.order;
    const Task& task =
        group.usage.workload.tasks[order.tasks[static_cast<size_t>(group.positions.begin)]];
    if (task.on_npu() || !allows_in_place(task) || storage.size() != 2 ||
        size_of(task.inputs[0].type) == size_of(task.output().type) ||
        !group.choices.overwrite_rows) {
        return;
    }
    Storage &input = storage[0], &output = storage[1];
    const auto bytes = [&](const Storage& one) {
        return group.usage.workload.buffers[one.buffers[0]].size_bytes();
    };
    const bool narrows = bytes(output) < bytes(input);
    const int count = static_cast<int>(order.tasks.size());
    const auto is_beyond = [&](Range life) { return narrows ? life.begin < 0 : life.end > count; };
    const bool at_edge = narrows ? group.positions.begin == 0 : group.positions.end == count;
    if (!input.dies || !output.born || input.apart || output.apart ||
        (at_edge && std::ranges::count_if(order.lives, is_beyond) > 1)) {
        return;
    }
    const int64_t unit = group.usage.target.chip.alignment_bytes;
    input.item.set_extent(
        0, {narrows ? std::min(output.item.size_bytes, input.item.size_bytes - unit) : 0,
            input.item.size_bytes});
    output.item.set_extent(
        0, {0, narrows ? output.item.size_bytes : round_up(bytes(output) - bytes(input), unit)});
}

} // namespace

Range rows_alive(const Usage& usage, const Order& order, const Schedule& choices, BufferId buffer,
                 int cut) {
    const auto [before, after] = rows_around(usage, order, choices, buffer, cut);
    return overlap(before, after);
}

std::vector<Storage> group_storage(const Usage& usage, const Order& order, Range positions,
                                   const Schedule& choices, const std::vector<Stripe>& stripes) {
    const GroupView group{usage, order, positions, choices};
    std::vector<Storage> storage;
    storage.reserve(static_cast<size_t>(positions.size()) + 2);
    const auto storage_of = [&](BufferId buffer) {
        for (size_t i = storage.size(); i-- > 0;) {
            if (std::ranges::count(storage[i].buffers, buffer) != 0) {
                return i;
            }
        }
        storage.push_back({.buffers = {buffer}});
        return storage.size() - 1;
    };
    std::vector<size_t> storage_of_touch;
    std::vector<size_t> first_touch; // By position in the group.
    for (int position = positions.begin; position < positions.end; ++position) {
        const TaskId id = order.tasks[static_cast<size_t>(position)];
        if (const auto input = overwritten_input(group, id)) {
            const size_t shared = storage_of(*input);
            storage[shared].buffers.push_back(usage.workload.tasks[id].output().buffer);
        }
        first_touch.push_back(storage_of_touch.size());
        for (const Touch& touch : usage.of_task[id]) {
            storage_of_touch.push_back(storage_of(touch.view->buffer));
        }
    }

    std::vector<std::vector<StripeTouch>> touches(storage.size());
    for (std::vector<StripeTouch>& list : touches) {
        list.reserve(3 * stripes.size() / static_cast<size_t>(positions.size()));
    }
    int index = 0;
    for (const Stripe& stripe : stripes) {
        size_t at =
            first_touch[static_cast<size_t>(order.positions[stripe.task] - positions.begin)];
        for (const Touch& touch : usage.of_task[stripe.task]) {
            std::vector<StripeTouch>& list = touches[storage_of_touch[at++]];
            const Range rows = rows_touched(usage, touch, stripe.rows);
            if (!list.empty() && list.back().stripe == index) {
                list.back().rows = hull(list.back().rows, rows);
            } else {
                list.push_back({index, rows, touch.writes});
            }
        }
        ++index;
    }
    for (size_t i = 0; i < storage.size(); ++i) {
        measure(group, touches[i], index, storage[i]);
    }
    let_conversion_overlap(group, storage);
    return storage;
}

// Everything counts as alive at once, but each output may follow one input through its bytes.
int64_t added_bytes(const std::vector<Storage>& storage, Memory memory) {
    int64_t added = 0;
    std::vector<const Item*> growing;
    std::vector<const Item*> shrinking;
    for (const Storage& one : storage) {
        if (one.memory != memory || one.apart) {
            continue;
        }
        const int64_t size = one.item.size_bytes;
        const bool in_part =
            (!one.born && one.found.size() < size) || (!one.dies && one.left.size() < size);
        int64_t most = in_part ? one.found.size() : size;
        for (const Extent& extent :
             in_part ? std::span(one.item.extents) : std::span<const Extent>()) {
            most = std::max(most, extent.bytes.size());
        }
        added += most - one.found.size();
        if (!in_part && !one.item.extents.empty() && one.born != one.dies) {
            (one.born ? growing : shrinking).push_back(&one.item);
        }
    }
    for (auto* items : {&growing, &shrinking}) {
        std::ranges::stable_sort(*items, std::greater{}, &Item::size_bytes);
    }
    for (size_t i = 0; i < std::min(growing.size(), shrinking.size()); ++i) {
        const Item& output = *growing[i];
        const Item& input = *shrinking[i];
        added -= output.size_bytes + input.size_bytes - least_span(output, input);
    }
    return added;
}

} // namespace carina
