// The Workload: what an architecture lowers a Graph to. Tasks read and write views of buffers.
// It holds no decision about order, memory, layout or address.
#pragma once

#include <carina/values.hpp>

#include <algorithm>
#include <optional>
#include <string>

namespace carina {

/// Lower ranks are extended with leading ones.
struct Shape4 {
    int n = 1, h = 1, w = 1, c = 1;

    [[nodiscard]] constexpr int64_t elements() const { return int64_t{n} * h * w * c; }
    bool operator==(const Shape4&) const = default;
};

enum class Layout : uint8_t {
    Dense,  ///< NHWC.
    Bricks, ///< In each row, `Chip::brick_depth` channels of every pixel, then the next ones.
};
inline constexpr size_t layout_count = 2;
std::string_view name_of(Layout layout);

enum class BufferRole : uint8_t {
    Temporary, ///< Lives from its first write to its last read. No byte is written twice.
    Input,     ///< Written by the application before the first step.
    Output,    ///< Read by the application after the last step.
    State,     ///< Lives for ever and may be rewritten. Also a tensor that is input and output.
    Constant,
};

struct Buffer {
    std::string name;
    DataType type = DataType::Int8;
    Shape4 shape; ///< Its n * h rows are the unit of rings and of overwriting.
    BufferRole role = BufferRole::Temporary;
    /// Set if the CPU or the application sees it. It is then whole, dense and in the arena.
    std::optional<TensorId> tensor;
    Bytes data;                 ///< Of a constant, dense.
    bool may_be_bricks = false; ///< `Layout::Dense` is always legal.
    bool may_be_ring = true;    ///< If false, it is whole in any group.
    /// Between groups too, only the rows that are made and still to be read count as in use. The
    /// host sets this on the inputs and results of `Strips` with bands.
    bool lives_by_rows = false;

    [[nodiscard]] int rows() const { return shape.n * shape.h; }
    [[nodiscard]] int64_t pixel_bytes() const { return int64_t{shape.c} * size_of(type); }
    [[nodiscard]] int64_t row_bytes() const { return shape.w * pixel_bytes(); }
    [[nodiscard]] int64_t size_bytes() const { return rows() * row_bytes(); }
};

/// An operand. Element (n, y, x, c) is at byte
///     offset + n * stride_n + y * stride_y + x * stride_x + c * size_of(type)
/// of the buffer as it would be if whole and dense, so a reshape, slice, split, concatenation,
/// transposition or reversal is a view. `type` may differ from the buffer's.
struct View {
    BufferId buffer{};
    DataType type = DataType::Int8;
    Shape4 shape;
    int64_t offset = 0, stride_n = 0, stride_y = 0, stride_x = 0;

    bool operator==(const View&) const = default;
};

/// The view of consecutive elements from byte `offset` on.
View dense_view(BufferId buffer, DataType type, Shape4 shape, int64_t offset = 0);
/// The part of `view` of that size whose first element is at `origin`.
View sub_view(const View& view, Shape4 origin, Shape4 size);
/// Whether each row of the view lies in one row of the buffer, in rising order: a ring needs that.
bool follows_rows(const View& view, const Buffer& buffer);
/// Whether, besides, each pixel of the view lies in one pixel of the buffer: bricks need that.
bool follows_pixels(const View& view, const Buffer& buffer);
/// False only if the two views of `buffer` certainly share no byte.
bool may_overlap(const View& a, const View& b, const Buffer& buffer);

enum class Upscale : uint8_t { None, Nearest, Zeros }; ///< By 2 on both axes, before padding.

/// The window of input under one output pixel; 1x1 where it means nothing. The padding below and
/// to the right is whatever the output's size reaches beyond the input's.
struct Kernel {
    int height = 1, width = 1; ///< Taps, without dilation.
    int stride_y = 1, stride_x = 1;
    int dilation_y = 1, dilation_x = 1;
    int pad_top = 0, pad_left = 0;
    Upscale upscale = Upscale::None;
    /// The padding repeats the edge. It is then at most one row, above or below, and one column.
    bool repeats_edge = false;

    [[nodiscard]] constexpr int span_y() const { return (height - 1) * dilation_y + 1; }
    [[nodiscard]] constexpr int span_x() const { return (width - 1) * dilation_x + 1; }
    bool operator==(const Kernel&) const = default;
};

/// The input rows (or columns) under some output rows, and the padding on each side of them.
struct Reach {
    Range input;
    int pad_before = 0, pad_after = 0;
};
Reach reach_y(const Kernel& kernel, int input_height, Range output_rows);
Reach reach_x(const Kernel& kernel, int input_width, Range output_columns);

// clang-format off
enum class TaskKind : uint8_t {
    Convolution, Depthwise, MaxPool, AveragePool, ReduceSum,
    Multiply, Add, Subtract, Minimum, Maximum, ShiftRight, ShiftLeft, // two operands
    LeakyRelu, Abs, CountLeadingZeros,                                // one operand
    Cpu,
    Other, // Any other operation of a chip's. `Task::operation` names it, and `reads` describes it.
};
// clang-format on
std::string_view name_of(TaskKind kind);
constexpr bool has_two_operands(TaskKind kind) {
    return kind >= TaskKind::Multiply && kind <= TaskKind::ShiftLeft;
}
constexpr bool is_elementwise(TaskKind kind) {
    return has_two_operands(kind) || kind == TaskKind::LeakyRelu || kind == TaskKind::Abs ||
           kind == TaskKind::CountLeadingZeros;
}
/// Every output channel reads every input channel.
constexpr bool sums_depth(TaskKind kind) {
    return kind == TaskKind::Convolution || kind == TaskKind::ReduceSum;
}
constexpr bool has_weights(TaskKind kind) {
    return kind == TaskKind::Convolution || kind == TaskKind::Depthwise;
}

enum class ViewAxis : uint8_t { Rows, Columns, Channels };

/// What a task reads along one axis of an input. The output at index i of the axis `along` reads
/// from index (i * times + offset) / per to (i * times + offset + span - 1) / per, both rounded
/// down, as far as those exist.
///
/// A 3-tap window of stride 2 with one row of padding is {Rows, 2, 1, -1, 3}. An enlargement by 4
/// is {Rows, 1, 4, 0, 1}. An axis that is broadcast or summed over is `whole_axis(size)`.
struct AxisRule {
    ViewAxis along = ViewAxis::Rows;
    int times = 1, per = 1, offset = 0, span = 1;

    /// Of an input of `size`, for a range of outputs that is not empty.
    [[nodiscard]] constexpr Range inputs_for(Range outputs, int size) const {
        const int first = std::max(outputs.begin * times + offset, 0);
        const int end = std::max((outputs.end - 1) * times + offset + span, 0);
        return per == 1 ? Range{first, std::min(end, size)}
                        : Range{first / per, std::min(divide_up(end, per), size)};
    }
    bool operator==(const AxisRule&) const = default;
};
constexpr AxisRule whole_axis(int size) {
    return {.times = 0, .span = size};
}

/// By default, each output element reads the input element at its own place.
struct InputRule {
    AxisRule rows{ViewAxis::Rows}, columns{ViewAxis::Columns}, channels{ViewAxis::Channels};
    bool operator==(const InputRule&) const = default;
};

/// The part of a task that only its architecture understands: weights, scales, zero points.
struct TaskDetail {
    virtual ~TaskDetail() = default;
};

/// An NPU task has one output, and runs once for each index of the output's n. Of an input it then
/// reads that index of n, or the only one. A CPU task is one operator of the Graph, with a whole
/// view of each of its tensors that has a buffer.
struct Task {
    std::string id; ///< Unique and stable: the source operator's index, then the part ("12.3").
    TaskKind kind = TaskKind::Cpu;
    OperatorId source{};
    Kernel kernel;
    std::vector<View> inputs, outputs;
    int row_granule = 0;   ///< Stripes start on a multiple of this; 0: it cannot be cut.
    int depth_granule = 0; ///< The same for depth slices.
    std::shared_ptr<const TaskDetail> detail;
    std::string operation; ///< Its name for users; by default that of `kind`.
    /// One for each input. If there are none, the task has one or two inputs: the first is read
    /// through `kernel`, and the second is broadcast along any axis on which its size is 1.
    std::vector<InputRule> reads;
    /// Whether the output may lie exactly on an input of its shape. By default, it may for an
    /// elementwise task and a 1x1 pool. Set on a CPU task, it says that the kernel reads each
    /// element before it writes that or any later one, though their sizes may differ.
    std::optional<bool> allows_in_place;
    /// Whether a copy of the task can make any rectangle of the output; see `Strips`. The first
    /// input is then read through `kernel`, and each other one is broadcast or has the output's
    /// size.
    bool allows_strips = false;

    [[nodiscard]] bool on_npu() const { return kind != TaskKind::Cpu; }
    [[nodiscard]] const View& output() const { return outputs.front(); }
};

// What an NPU task says of itself, with the defaults applied.
std::string_view operation_of(const Task& task);
InputRule rule_of(const Task& task, size_t input);
bool allows_in_place(const Task& task);

/// An operator that stays on the CPU.
struct Fallback {
    OperatorId source{};
    std::string reason; ///< The constraint and the value found.
    std::string remedy; ///< What would put it on the NPU.
};

/// An operator whose result may differ from the reference kernel's.
struct Approximation {
    OperatorId source{};
    int bound = 0; ///< The largest difference, in steps of its output's quantisation.
    std::string reason;
};

/// Tasks are in an order in which they can run. Any order is as good that keeps the CPU tasks in
/// sequence, and each pair of tasks of which one writes bytes that the other touches.
struct Workload {
    IdVector<BufferId, Buffer> buffers;
    IdVector<TaskId, Task> tasks;
    std::vector<Fallback> fallbacks;
    std::vector<Approximation> approximations;
};

} // namespace carina
