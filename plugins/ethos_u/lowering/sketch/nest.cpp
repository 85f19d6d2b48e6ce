#include "ethos_u/lowering/sketch/nest.hpp"

#include <algorithm>
#include <array>

namespace carina::ethos_u {
namespace {

void visit_rounds(View from, View to, std::span<const Loop> loops,
                  const std::function<void(const View&, const View&)>& visit) {
    if (loops.empty()) {
        visit(from, to);
        return;
    }
    for (int i = 0; i < loops[0].size; ++i) {
        visit_rounds(from, to, loops.subspan(1), visit);
        from.offset += loops[0].from;
        to.offset += loops[0].to;
    }
}

/// Axes of size 1 get the strides that they would have in a dense view.
void tidy_strides(View& view) {
    int64_t span = int64_t{view.shape.c} * size_of(view.type);
    for (const auto& [size, stride] : {std::pair{view.shape.w, &view.stride_x},
                                       {view.shape.h, &view.stride_y},
                                       {view.shape.n, &view.stride_n}}) {
        *stride = size == 1 ? span : *stride;
        span = std::max(span, std::abs(*stride) * size);
    }
}

} // namespace

Nest nest_of(const Strided& from, const Strided& to) {
    Nest nest{{from.buffer, from.type, {}, from.offset}, {to.buffer, to.type, {}, to.offset}};
    for (size_t i = 0; i < to.axes.size(); ++i) {
        Loop loop{to.axes[i].size, from.axes[i].stride, to.axes[i].stride};
        if (loop.from < 0) {
            nest.from.offset += (loop.size - 1) * loop.from;
            nest.to.offset += (loop.size - 1) * loop.to;
            loop = {loop.size, -loop.from, -loop.to};
        }
        if (loop.size > 1) {
            nest.loops.push_back(loop);
        }
    }
    return nest;
}

void join_loops(Nest& nest) {
    std::vector<Loop> joined;
    for (const Loop& loop : nest.loops) {
        if (!joined.empty() && joined.back().from == loop.from * loop.size &&
            joined.back().to == loop.to * loop.size) {
            joined.back() = {joined.back().size * loop.size, loop.from, loop.to};
        } else {
            joined.push_back(loop);
        }
    }
    nest.loops = std::move(joined);
}

Loop take_loop(Nest& nest, const std::function<bool(const Loop&)>& wanted) {
    const auto found = std::find_if(nest.loops.rbegin(), nest.loops.rend(), wanted);
    if (found == nest.loops.rend()) {
        return {};
    }
    const Loop loop = *found;
    nest.loops.erase(std::prev(found.base()));
    return loop;
}

void for_each_part(Nest nest, size_t count,
                   const std::function<void(const View&, const View&)>& visit) {
    const auto shortest = [&] { return std::ranges::min_element(nest.loops, {}, &Loop::size); };
    if (nest.loops.size() >= count) {
        join_loops(nest);
    }
    std::vector<Loop> rounds;
    while (nest.loops.size() > count) {
        rounds.push_back(*shortest());
        nest.loops.erase(shortest());
    }
    if (nest.loops.size() == count) { // Each index of n is a job, so n takes the shortest.
        std::rotate(nest.loops.begin(), shortest(), shortest() + 1);
    }
    const auto place = [&](int Shape4::*size, int64_t View::*stride) {
        if (!nest.loops.empty()) {
            nest.from.shape.*size = nest.to.shape.*size = nest.loops.back().size;
            nest.from.*stride = nest.loops.back().from;
            nest.to.*stride = nest.loops.back().to;
            nest.loops.pop_back();
        }
    };
    place(&Shape4::w, &View::stride_x);
    if (count == 3) {
        place(&Shape4::h, &View::stride_y);
    }
    place(&Shape4::n, &View::stride_n);
    tidy_strides(nest.from);
    tidy_strides(nest.to);
    visit_rounds(nest.from, nest.to, rounds, visit);
}

} // namespace carina::ethos_u
