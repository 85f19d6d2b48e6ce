// With dedicated SRAM, what the CPU sees lies in DRAM. A convolution reads its input once for each
// part of a large kernel and each block of output channels, and in bursts no longer than a pixel if
// its pixels overlap. One plain copy reads it in long bursts, and the scheduler can cache the copy.

#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/sketch/tables.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <carina/ethos_u/packed.hpp>

namespace carina::ethos_u {
namespace {

constexpr int kernel_part = 8;  ///< A kernel is applied in parts of so many rows and columns.
constexpr int piece_bytes = 32; ///< Of a pixel, that a convolution takes at a time.
constexpr int usual_block_depth = 64;
constexpr double halo = 1.2;    ///< Neighbouring blocks share their edges.
constexpr int copy_depth = 256; ///< At most, of the pixels that a copy is cut into.

double fetch_cycles(const Sketch& sketch, const SketchTask& task) {
    const View& input = task.input();
    const int pixel = input.shape.c * size_of(input.type);
    const bool runs_on = input.stride_x == pixel && pixel <= piece_bytes;
    const double each =
        runs_on ? pixel * sketch.options.cycles_per_arena_byte
                : divide_up(pixel, piece_bytes) *
                      std::max(sketch.options.cycles_per_arena_burst,
                               std::min(pixel, piece_bytes) * sketch.options.cycles_per_arena_byte);
    const int parts =
        divide_up(task.kernel.span_y(), kernel_part) * divide_up(task.kernel.span_x(), kernel_part);
    const double pixels = static_cast<double>(input.shape.elements()) / input.shape.c;
    return pixels * each * parts * divide_up(task.output().shape.c, usual_block_depth) *
           (task.kernel == Kernel{} ? 1 : halo);
}

/// The rows are the reader's, so that the two can take turns. So are the pixels, unless shallow.
std::optional<Shape4> copy_shape(const Buffer& buffer, const View& read) {
    const int element = size_of(buffer.type);
    const int64_t row = read.shape.h > 1 ? read.stride_y / element : buffer.shape.elements();
    if (read.type != buffer.type || row <= 0 || buffer.shape.elements() % row != 0) {
        return std::nullopt;
    }
    int depth = read.shape.c >= brick_depth && row % read.shape.c == 0 ? read.shape.c : copy_depth;
    while (row % depth != 0) {
        --depth;
    }
    depth = depth < brick_depth && row <= max_extent ? static_cast<int>(row) : depth;
    return Shape4{1, static_cast<int>(buffer.shape.elements() / row), static_cast<int>(row / depth),
                  depth};
}

} // namespace

void stage_inputs(Sketch& sketch) {
    if (sketch.options.edition < 3 || sketch.options.cycles_per_arena_byte == 0) {
        return;
    }
    IdVector<BufferId, std::optional<BufferId>> copies(sketch.buffers.size());
    const IdVector<BufferId, Uses> uses = uses_of(sketch);
    std::vector<SketchTask> tasks;
    for (SketchTask& task : sketch.tasks) {
        if (task.kind == TaskKind::Convolution) {
            const BufferId id = task.input().buffer;
            const Buffer source = sketch.buffers[id];
            const bool comes_whole = source.role == BufferRole::Input ||
                                     (source.role == BufferRole::Temporary && source.tensor &&
                                      uses[id].writers.size() == 1 &&
                                      sketch.tasks[uses[id].writers[0]].kind == TaskKind::Cpu);
            const double copying =
                static_cast<double>(source.size_bytes()) * sketch.options.cycles_per_arena_byte +
                4 * job_cycles;
            const std::optional<Shape4> shape =
                comes_whole && !copies[id] ? copy_shape(source, task.input()) : std::nullopt;
            // A copy of one row cannot be a ring, so it doubles the input.
            if (shape && fetch_cycles(sketch, task) > copying + cycles_of(*sketch.dialect, task) &&
                (shape->h > 1 || !sketch.lean())) {
                const BufferId copy =
                    copies[id].emplace(sketch.buffers.add({source.name, source.type, *shape}));
                tasks.push_back({TaskKind::MaxPool,
                                 task.source,
                                 {},
                                 {dense_view(id, source.type, *shape)},
                                 {dense_view(copy, source.type, *shape)}});
                set_copy(tasks.back());
            }
            task.input().buffer = copies[id].value_or(id);
        }
        tasks.push_back(std::move(task));
    }
    sketch.tasks = std::move(tasks);
}

} // namespace carina::ethos_u
