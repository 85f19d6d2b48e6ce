// The geometry of views: what they cover, and which part of them a step touches.
#include <carina/byte_range.hpp>
#include <carina/program.hpp>

#include <algorithm>
#include <array>

namespace carina {
namespace {

/// The bytes that a view covers within each `period` bytes of its buffer, if they do not wrap.
std::optional<ByteRange> phase(const View& view, int64_t period) {
    View part = view;
    part.offset %= period;
    part.shape.n = view.stride_n % period == 0 ? 1 : view.shape.n;
    part.shape.h = view.stride_y % period == 0 ? 1 : view.shape.h;
    part.shape.w = view.stride_x % period == 0 ? 1 : view.shape.w;
    const auto bytes = hull(part);
    return bytes.begin >= 0 && bytes.end <= period ? std::optional(bytes) : std::nullopt;
}

bool steps_by(int count, int64_t stride, int64_t unit) {
    return count == 1 || (stride > 0 && stride % unit == 0);
}

inline Reach reach(int span, int stride, int pad, Upscale upscale, int input_size, Range output) {
    const int shift = upscale == Upscale::None ? 0 : 1;
    const int first = output.begin * stride - pad;
    const int end = (output.end - 1) * stride + span - pad;
    // An inserted row of zeros at the start is as good as padding.
    const int inside = std::max(first, 0);
    const int real_first = upscale == Upscale::Zeros ? round_up(inside, 2) : inside;
    const int real_end = std::min(end, input_size << shift);
    return {.input = {real_first >> shift, (std::max(real_end, 0) + shift) >> shift},
            .pad_before = real_first - first,
            .pad_after = end - real_end};
}

} // namespace

ByteRange hull(const View& view) {
    ByteRange bytes{view.offset, view.offset + int64_t{view.shape.c} * size_of(view.type)};
    for (const int64_t reach :
         {(view.shape.n - 1) * view.stride_n, (view.shape.h - 1) * view.stride_y,
          (view.shape.w - 1) * view.stride_x}) {
        (reach < 0 ? bytes.begin : bytes.end) += reach;
    }
    return bytes;
}

View dense_view(BufferId buffer, DataType type, Shape4 shape, int64_t offset) {
    const int64_t pixel = int64_t{shape.c} * size_of(type);
    return {buffer, type, shape, offset, pixel * shape.w * shape.h, pixel * shape.w, pixel};
}

View sub_view(const View& view, Shape4 origin, Shape4 size) {
    View part = view;
    part.shape = size;
    part.offset += origin.n * view.stride_n + origin.h * view.stride_y + origin.w * view.stride_x +
                   int64_t{origin.c} * size_of(view.type);
    return part;
}

bool follows_rows(const View& view, const Buffer& buffer) {
    const int64_t row = buffer.row_bytes();
    if (!steps_by(view.shape.n, view.stride_n, row) ||
        !steps_by(view.shape.h, view.stride_y, row)) {
        return false;
    }
    const auto [low, high] = hull(sub_view(view, {0, 0, 0, 0}, {1, 1, view.shape.w, view.shape.c}));
    return low / row == (high - 1) / row;
}

bool follows_pixels(const View& view, const Buffer& buffer) {
    const int64_t pixel = buffer.pixel_bytes();
    return size_of(view.type) == size_of(buffer.type) && follows_rows(view, buffer) &&
           steps_by(view.shape.w, view.stride_x, pixel) &&
           view.offset % pixel + int64_t{view.shape.c} * size_of(view.type) <= pixel;
}

bool may_overlap(const View& a, const View& b, const Buffer& buffer) {
    if (!hull(a).meets(hull(b))) {
        return false;
    }
    return std::ranges::none_of(
        std::array{buffer.pixel_bytes(), buffer.row_bytes(), a.stride_x, a.stride_y},
        [&](int64_t period) {
            if (period <= 0) {
                return false;
            }
            const auto p = phase(a, period);
            const auto q = phase(b, period);
            return p && q && !p->meets(*q);
        });
}

Reach reach_y(const Kernel& kernel, int input_height, Range output_rows) {
    return reach(kernel.span_y(), kernel.stride_y, kernel.pad_top, kernel.upscale, input_height,
                 output_rows);
}

Reach reach_x(const Kernel& kernel, int input_width, Range output_columns) {
    return reach(kernel.span_x(), kernel.stride_x, kernel.pad_left, kernel.upscale, input_width,
                 output_columns);
}

View input_of(const Task& task, size_t input, const Step& step) {
    const View& view = task.inputs[input];
    const Shape4& shape = view.shape;
    const std::array outputs{step.rows, Range{0, task.output().shape.w}, step.channels};
    const auto read = [&](const AxisRule& axis, int size) {
        return axis.inputs_for(outputs[index_of(axis.along)], size);
    };
    const InputRule rule = rule_of(task, input);
    const Range rows = read(rule.rows, shape.h);
    const Range columns = read(rule.columns, shape.w);
    const Range channels = read(rule.channels, shape.c);
    return sub_view(view,
                    {shape.n == 1 ? 0 : step.batch, rows.begin, columns.begin, channels.begin},
                    {1, rows.size(), columns.size(), channels.size()});
}

View output_of(const Task& task, const Step& step) {
    const View& view = task.output();
    return sub_view(view, {step.batch, step.rows.begin, 0, step.channels.begin},
                    {1, step.rows.size(), view.shape.w, step.channels.size()});
}

int64_t address_of(const Buffer& buffer, const Placement& placement, int brick_depth,
                   int64_t dense_offset) {
    const int64_t row = dense_offset / buffer.row_bytes() % placement.rows;
    int64_t within = dense_offset % buffer.row_bytes();
    if (placement.layout == Layout::Bricks) {
        const int64_t brick = int64_t{brick_depth} * size_of(buffer.type);
        const int64_t x = within / buffer.pixel_bytes();
        const int64_t channel_byte = within % buffer.pixel_bytes();
        within = (channel_byte / brick * buffer.shape.w + x) * brick + channel_byte % brick;
    }
    return placement.offset + row * placement.row_bytes + within;
}

} // namespace carina
