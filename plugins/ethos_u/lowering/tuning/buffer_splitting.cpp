// The scores of attention are one tensor, of which each head has a stretch. As one buffer they live
// from the first head's product to the last's. As several, one head can end before the next begins.
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <carina/byte_range.hpp>

#include <algorithm>

namespace carina::ethos_u {
namespace {

/// The stretches that no view crosses, in order. Empty unless they tile the whole buffer.
std::vector<ByteRange> stretches_of(const Buffer& buffer, std::vector<View*> views) {
    std::ranges::sort(views, {}, [](const View* view) { return hull(*view).begin; });
    std::vector<ByteRange> stretches{{0, 0}};
    for (const View* view : views) {
        const ByteRange range = hull(*view);
        if (view->type != buffer.type || range.begin > stretches.back().end) {
            return {};
        }
        if (range.begin == stretches.back().end && range.begin > 0) {
            stretches.push_back(range);
        }
        stretches.back().end = std::max(stretches.back().end, range.end);
    }
    return stretches.back().end == buffer.size_bytes() ? stretches : std::vector<ByteRange>{};
}

} // namespace

void split_buffers(Sketch& sketch) {
    if (sketch.options.edition < 3) {
        return;
    }
    IdVector<BufferId, std::vector<View*>> views(sketch.buffers.size());
    for (SketchTask& task : sketch.tasks) {
        for (std::vector<View>* operands : {&task.inputs, &task.outputs}) {
            for (View& view : *operands) {
                views[view.buffer].push_back(&view);
            }
        }
    }
    for (const BufferId id : views.ids()) {
        const Buffer whole = sketch.buffers[id];
        if (!is_private(whole) || whole.size_bytes() < 2 * min_head_bytes) {
            continue;
        }
        const std::vector<ByteRange> stretches = stretches_of(whole, views[id]);
        if (stretches.size() < 2 || std::ssize(stretches) * min_head_bytes > whole.size_bytes() ||
            !sketch.lean()) {
            continue;
        }
        for (const ByteRange stretch : stretches) {
            Buffer part = whole;
            part.shape = {.c = static_cast<int>(stretch.size() / size_of(whole.type))};
            const BufferId added = sketch.buffers.add(std::move(part));
            for (View* view : views[id]) {
                if (view->buffer == id && hull(*view).meets(stretch)) {
                    view->buffer = added;
                    view->offset -= stretch.begin;
                }
            }
        }
    }
}

} // namespace carina::ethos_u
