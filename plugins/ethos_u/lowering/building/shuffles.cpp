// Copies in which no axis is adjacent on both sides. A pool would write them a byte at a time. A
// convolution with one weight of 1 in each output channel gathers whole runs instead: from the
// depth if the elements lie close together, and else from the rows under its kernel.
#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/sketch/nest.hpp"

#include <numeric>

namespace carina::ethos_u {
namespace {

constexpr int64_t min_elements = 256; ///< Fewer do not repay the weights.
constexpr int max_depth_step = 8;     ///< Elements this far apart are gathered from the depth.
constexpr int max_depth_span = 256;
constexpr int max_whole_rows = 24;
constexpr int run_length = 16; ///< Output channels per pixel when an axis has to be cut.
/// Tuned. A smaller image gains too little SRAM from streaming. More bands mean more commands, and
/// wider ones more weights of 0: a band's cost for each pixel grows with its depth.
constexpr int64_t min_streamed_elements = 4096;
constexpr int max_bands = 8, max_band_depth = 256;

/// Output channel c takes the input at `picks[c]`, counted over the kernel's taps and the depth.
void emit_picks(Builder& builder, const View& input, const View& output, const Kernel& kernel,
                const std::vector<int>& picks) {
    Weights weights{output.shape.c, kernel.height, kernel.width, input.shape.c};
    const size_t taps = static_cast<size_t>(kernel.height) * kernel.width * input.shape.c;
    weights.values.resize(picks.size() * taps);
    for (size_t c = 0; c < picks.size(); ++c) {
        weights.values[c * taps + static_cast<size_t>(picks[c])] = 1;
    }
    Arithmetic arithmetic;
    arithmetic.weights = std::make_shared<const Weights>(std::move(weights));
    arithmetic.channels.resize(picks.size());
    builder.emit(TaskKind::Convolution, kernel, {input}, output, std::move(arithmetic));
}

/// `run` is the loop that is adjacent in the output, where it may go backwards.
void gather_from_depth(Builder& builder, Nest nest, Loop run) {
    const int element = size_of(nest.to.type);
    const int step = static_cast<int>(run.from / element);
    std::vector<int> picks;
    for (int c = 0; c < run.size; ++c) {
        picks.push_back((run.to > 0 ? c : run.size - 1 - c) * step);
    }
    nest.to.offset += std::min<int64_t>(run.to, 0) * (run.size - 1);
    nest.to.shape.c = run.size;
    nest.from.shape.c = (run.size - 1) * step + 1;
    for_each_part(std::move(nest), 3, [&](const View& from, const View& to) {
        emit_picks(builder, from, to, {}, picks);
    });
}

void gather_from_rows(Builder& builder, Nest nest, Loop run) {
    const int element = size_of(nest.to.type);
    // Where the output is dense across two loops, a pixel takes several columns of the source.
    int columns = 1;
    for (Loop& loop : nest.loops) {
        if (loop.from == element && loop.to == int64_t{run.size} * element) {
            for (columns = 8; loop.size % columns != 0;) {
                --columns;
            }
            loop = {loop.size / columns, loop.from * columns, loop.to * columns};
            break;
        }
    }
    std::vector<int> picks;
    for (int c = 0; c < columns * run.size; ++c) {
        const int row = run.to > 0 ? c % run.size : run.size - 1 - c % run.size;
        picks.push_back(row * columns + c / run.size);
    }
    nest.to.offset += std::min<int64_t>(run.to, 0) * (run.size - 1);
    nest.to.shape.c = columns * run.size;
    nest.from.shape = {1, run.size, 1, columns};
    nest.from.stride_y = run.from;
    for_each_part(std::move(nest), 2, [&](const View& from, const View& to) {
        emit_picks(builder, from, to, {.height = run.size}, picks);
    });
}

/// The gathers above put the planes of a channels-first image where a task has its rows, so the
/// channels-last side must be whole. The two below keep the image's rows as rows, and so can stream
/// through a ring. They take several tasks, and are only for the lean form.
struct Image {
    View from, to;
    Loop rows, columns, planes;
};

/// Each task takes a band of columns. Its pixels are the planes, and its channels the columns.
void interleave_planes(Builder& builder, const Image& image, int band) {
    const auto& [rows, columns, planes] = std::tie(image.rows, image.columns, image.planes);
    const View pixels = builder.temporary(image.to.type, {1, rows.size, columns.size, planes.size});
    for (int first = 0; first < columns.size; first += band) {
        const int width = std::min(band, columns.size - first);
        const View from{image.from.buffer,
                        image.from.type,
                        {1, rows.size, planes.size, width},
                        image.from.offset + first * columns.from,
                        pixels.stride_n,
                        rows.from,
                        planes.from};
        View to = sub_view(pixels, {0, 0, first, 0}, {1, rows.size, 1, width * planes.size});
        to.stride_x = pixels.stride_y;
        std::vector<int> picks;
        for (int c = 0; c < to.shape.c; ++c) {
            picks.push_back(c % planes.size * width + c / planes.size);
        }
        emit_picks(builder, from, to, {.width = planes.size}, picks);
    }
    emit_copy(builder, pixels,
              {image.to.buffer, image.to.type, pixels.shape, image.to.offset, pixels.stride_n,
               rows.to, columns.to});
}

/// Each task makes one plane.
void separate_planes(Builder& builder, const Image& image) {
    const auto& [rows, columns, planes] = std::tie(image.rows, image.columns, image.planes);
    const int run = std::gcd(columns.size, run_length);
    for (int plane = 0; plane < planes.size; ++plane) {
        Nest nest{image.from,
                  image.to,
                  {rows, {columns.size / run, columns.from * run, columns.to * run}}};
        nest.from.offset += plane * planes.from;
        nest.to.offset += plane * planes.to;
        gather_from_depth(builder, std::move(nest), {run, columns.from, columns.to});
    }
}

/// False unless `nest` turns an image between channels-first and channels-last, and streaming is
/// wanted.
bool stream_image(Builder& builder, const Nest& nest, int64_t elements) {
    const LoweringOptions& options = builder.options();
    if (options.edition < 2 || options.proven_only || nest.loops.size() != 3 ||
        elements < min_streamed_elements) {
        return false;
    }
    const int element = size_of(nest.to.type);
    const Loop &a = nest.loops[0], &b = nest.loops[1], &c = nest.loops[2];
    const int band = round_up(divide_up(b.size, max_bands), 8);
    if (b.from == element && c.to == element && a.from < c.from && a.to > 0 && b.to > 0 &&
        band * c.size <= max_band_depth && builder.lean()) {
        interleave_planes(builder, {nest.from, nest.to, a, b, c}, band);
        return true;
    }
    if (a.from == element && c.to == element && c.from <= int64_t{max_depth_step} * element &&
        c.size % 4 == 0 && builder.lean()) {
        separate_planes(builder, {nest.from, nest.to, b, c, a});
        return true;
    }
    return false;
}

/// The jobs that `nest` takes when each has `count` of its loops.
int64_t jobs_of(const Nest& nest, size_t count) {
    int64_t jobs = 0;
    for_each_part(nest, count, [&](const View&, const View& to) { jobs += to.shape.n; });
    return jobs;
}

/// False if a plain copy is better.
bool emit_gather(Builder& builder, Nest nest, int64_t elements) {
    const int element = size_of(nest.to.type);
    const Loop run =
        take_loop(nest, [&](const Loop& loop) { return std::abs(loop.to) == element; });
    if (run.size == 1 || run.from == run.to) {
        return false;
    }
    const bool close = run.from <= int64_t{max_depth_step} * element;
    const int longest =
        close ? static_cast<int>(int64_t{max_depth_span} * element / run.from) : max_whole_rows;
    const int length = run.size <= longest ? run.size : run_length;
    const int count = run.size / length;
    Nest rest = nest;
    if (count > 1) {
        nest.loops.push_back({count, run.from * length, run.to * length});
    }
    if (elements < jobs_of(nest, close ? 3 : 2) * min_elements) {
        return false;
    }
    const auto gather = close ? gather_from_depth : gather_from_rows;
    gather(builder, std::move(nest), {length, run.from, run.to});
    if (run.size % length != 0) {
        rest.from.offset += run.from * length * count;
        rest.to.offset += run.to * length * count;
        gather(builder, std::move(rest), {run.size % length, run.from, run.to});
    }
    return true;
}

} // namespace

void emit_move(Builder& builder, const Strided& from, const Strided& to) {
    Strided source = from;
    Strided target = to;
    target.type = source.type;
    if (align(source, target)) {
        Nest nest = nest_of(source, target);
        const bool repeats =
            take_loop(nest, [](const Loop& loop) { return loop.from == 0; }).size > 1;
        const auto own_way = builder.dialect().emit_move;
        if (!repeats && own_way != nullptr && own_way(builder, nest)) {
            return;
        }
        if (!repeats && (is_8_bit(from.type) || from.type == DataType::Int16) &&
            (stream_image(builder, nest, to.elements()) ||
             emit_gather(builder, nest, to.elements()))) {
            return;
        }
    }
    emit_copy(builder, from, to);
}

View view_or_copy(Builder& builder, const Strided& value, Shape4 shape) {
    if (const auto view = readable_view(value, shape)) {
        return *view;
    }
    const View copy = builder.temporary(value.type, shape);
    emit_move(builder, value, strided_of(copy));
    return copy;
}

void emit_channel_picks(Builder& builder, const View& input, const View& output,
                        const std::vector<int>& picks) {
    emit_picks(builder, input, output, {}, picks);
}

} // namespace carina::ethos_u
