// A buffer's shape says only what its rows and pixels are. Rings need every view to follow the
// rows and bricks the pixels, so each view proposes a shape and all of them vote.
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr size_t max_proposals = 12;

std::optional<Shape4> shape_with(const Buffer& buffer, int64_t row_bytes, int64_t pixel_bytes) {
    const int element = size_of(buffer.type);
    if (pixel_bytes <= 0 || row_bytes < pixel_bytes || pixel_bytes % element != 0 ||
        row_bytes % pixel_bytes != 0 || buffer.size_bytes() % row_bytes != 0) {
        return std::nullopt;
    }
    return Shape4{1, static_cast<int>(buffer.size_bytes() / row_bytes),
                  static_cast<int>(row_bytes / pixel_bytes),
                  static_cast<int>(pixel_bytes / element)};
}

std::optional<Shape4> proposal_of(const View& view, const Buffer& buffer) {
    const Shape4& shape = view.shape;
    const int64_t depth = int64_t{shape.c} * size_of(view.type);
    const int64_t row = shape.h > 1   ? view.stride_y
                        : shape.n > 1 ? view.stride_n
                        : shape.w > 1 ? view.stride_x * shape.w
                                      : depth;
    const std::optional<Shape4> proposal =
        shape_with(buffer, row, shape.w > 1 ? view.stride_x : row);
    return proposal ? proposal : shape_with(buffer, row, row);
}

void choose_shape(Buffer& buffer, const std::vector<View>& views) {
    std::vector<Shape4> proposals{buffer.shape};
    for (const View& view : views) {
        const std::optional<Shape4> proposal = proposal_of(view, buffer);
        if (proposal && proposals.size() < max_proposals &&
            std::ranges::find(proposals, *proposal) == proposals.end()) {
            proposals.push_back(*proposal);
        }
    }
    Buffer trial{.type = buffer.type};
    const auto votes = [&](Shape4 shape) {
        trial.shape = shape;
        int64_t rows = 0;
        int64_t pixels = 0;
        for (const View& view : views) {
            rows += follows_rows(view, trial) ? 1 : 0;
            pixels += follows_pixels(view, trial) ? 1 : 0;
        }
        return std::tuple(rows, pixels, trial.rows());
    };
    buffer.shape = std::ranges::max(proposals, {}, votes);
}

} // namespace

void shape_buffers(Sketch& sketch) {
    IdVector<BufferId, std::vector<View>> views(sketch.buffers.size());
    for (const SketchTask& task : sketch.tasks) {
        if (!task.on_npu()) {
            continue;
        }
        for (const std::vector<View>* operands : {&task.outputs, &task.inputs}) {
            for (const View& view : *operands) {
                views[view.buffer].push_back(view);
            }
        }
    }
    for (const BufferId id : sketch.buffers.ids()) {
        if (!views[id].empty()) {
            choose_shape(sketch.buffers[id], views[id]);
        }
    }
    for (SketchTask& task : sketch.tasks) {
        if (task.on_npu()) {
            continue;
        }
        for (std::vector<View>* operands : {&task.outputs, &task.inputs}) {
            for (View& view : *operands) {
                view = dense_view(view.buffer, view.type, sketch.buffers[view.buffer].shape);
            }
        }
    }
}

} // namespace carina::ethos_u
