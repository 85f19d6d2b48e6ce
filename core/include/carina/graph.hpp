// The Graph: a network as operators and tensors, whatever file it came from.
#pragma once

#include <carina/values.hpp>

#include <array>
#include <optional>
#include <string>

namespace carina {

/// real = scale * (stored - zero point). No scales: not quantised. Several: one per index of
/// `axis`.
struct Quantisation {
    std::vector<float> scales;
    std::vector<int64_t> zero_points; ///< As many as scales.
    int axis = 0;

    bool operator==(const Quantisation&) const = default;
};

struct Tensor {
    std::string name;
    DataType type = DataType::Other;
    std::vector<int> shape; ///< Outermost first; empty for a scalar.
    Quantisation quantisation;
    Bytes data;            ///< A constant's dense little-endian elements; else empty.
    bool variable = false; ///< State that lasts from one inference to the next.
    bool dynamic = false;  ///< An axis other than the batch is only known at run time.
    bool opaque = false;   ///< Sparse, or quantised in another way: only the CPU may touch it.
    std::optional<int64_t> arena_offset; ///< In a compiled model, its planned place in bytes.
    std::optional<int> origin;  ///< Its index in the source file, whose other fields it keeps.
    std::vector<int> free_axes; ///< Those whose sizes the source file leaves open.
    Bytes first_value;          ///< Of a variable; empty if it starts filled with `reset_byte`.

    [[nodiscard]] bool constant() const { return !data.empty(); }
    [[nodiscard]] int64_t elements() const;
    [[nodiscard]] int64_t size_bytes() const { return elements() * size_of(type); }
    /// The elements of an integer or Boolean constant.
    [[nodiscard]] std::vector<int64_t> integers() const;
};

/// What an operator computes. Operands come in the order that TFLite defines for the operator of
/// that name, and shapes, axes and paddings that it passes as tensors stay tensors.
/// `Opaque` is any other built-in operator: a lowering knows it only by its `type`.
// clang-format off
enum class OperatorKind : uint8_t {
    Opaque, Custom,
    Convolution, DepthwiseConvolution, TransposedConvolution, FullyConnected, BatchMatMul,
    AveragePool, MaxPool, Mean, Sum, ReduceMax, ReduceMin, ReduceProduct, ReduceAny, ReduceAll,
    ArgMax, ArgMin, Softmax, LogSoftmax, L2Normalise, Lstm, Svdf,
    Add, AddN, Subtract, Multiply, Divide, FloorDivide, FloorModulo, Minimum, Maximum,
    SquaredDifference, Power, Prelu, RightShift,
    Abs, Negate, Square, Sqrt, Rsqrt, Exp, Log, Sin, Cos, Floor, Ceil, Round, Sign,
    Relu, Relu6, ReluMinus1To1, Relu0To1, LeakyRelu, Elu, Gelu, HardSwish, Logistic, Tanh,
    Quantise, Dequantise, Cast,
    Reshape, Squeeze, ExpandDims, Transpose, Reverse, Tile, BroadcastTo, Pad, MirrorPad,
    Concatenate, Pack, Unpack, Split, SplitSizes, Slice, StridedSlice, Gather, GatherNd,
    DepthToSpace, SpaceToDepth, SpaceToBatch, BatchToSpace, ResizeNearest, ResizeBilinear,
    Shape, Rank, Fill, ZerosLike, Range,
    // From here on, tensors are bare integers with no quantisation; see `IntegerSettings`.
    IntegerConvolution, IntegerDepthwise,          // input, weights as TFLite lays them out, bias
    IntegerTransposedConvolution,                  // the same
    IntegerMatMul,                                 // [batch, rows, depth], [batch, depth, columns]
    IntegerAveragePool, IntegerMaxPool, IntegerResize,
    IntegerSum,                                    // input, axes; the axes are kept, with size 1
    IntegerAdd, IntegerSubtract, IntegerMultiply, IntegerDivide, IntegerMinimum, IntegerMaximum,
    ShiftLeft, ShiftRight, ShiftRightLogical, BitwiseAnd, BitwiseOr, BitwiseXor,
    Equal, Greater, GreaterEqual,                  // they give an int8 of 0 or 1
    Select,                                        // such a condition, then the two choices
    IntegerAbs, CountLeadingZeros, Rescale,
    Table,                                         // input, 256 int8 or 513 int16 entries
    Scatter,                                       // [n, k, c], indices [n, w], updates [n, w, c]
};
// clang-format on

enum class Activation : uint8_t { None, Relu, ReluMinus1To1, Relu6, Tanh, SignBit };

/// The settings of every kind of operator; each kind reads its own.
struct Attributes {
    Activation activation = Activation::None;
    bool same_padding = false; ///< Else no padding.
    int stride_y = 1, stride_x = 1, dilation_y = 1, dilation_x = 1;
    int filter_height = 1, filter_width = 1; ///< Pools.
    int axis = 0;                            ///< Concatenate, Pack, Unpack, Gather; may be < 0.
    int batch_axes = 0;                      ///< Gather.
    int block_size = 1;                      ///< DepthToSpace, SpaceToDepth.
    int rank = 1;                            ///< Svdf.
    float alpha = 0;                         ///< LeakyRelu.
    float beta = 1;                          ///< Softmax.
    float cell_clip = 0, projection_clip = 0;
    int begin_mask = 0, end_mask = 0, ellipsis_mask = 0, new_axis_mask = 0, shrink_mask = 0;
    bool end_is_offset = false;    ///< StridedSlice.
    bool keep_axes = false;        ///< Reductions, FullyConnected.
    bool shuffled_weights = false; ///< FullyConnected.
    bool transpose_left = false, transpose_right = false;
    bool align_corners = false, half_pixel_centres = false;
    bool symmetric = false;          ///< MirrorPad repeats the edge; else it reflects about it.
    bool approximate = false;        ///< Gelu.
    bool power_of_two_scale = false; ///< 16-bit Add and Subtract.
    bool time_major = false, diagonal_recurrence = false;
    DataType bias_type = DataType::Other; ///< The accumulator's type, where the file states it.

    bool operator==(const Attributes&) const = default;
};

/// Maps x to ((x - zero_in) * multiplier + 2^(shift - 1) >> shift) + zero_out, exactly.
/// For example, the multiplier 2^30 with the shift 31 halves, and takes 3 to 2 and -3 to -1.
struct IntegerRescale {
    /// One each, or one for each index of the last axis. With none, nothing is scaled.
    std::vector<int32_t> multipliers, shifts;
    int zero_in = 0, zero_out = 0;
    /// With a shift above 31, 2^30 with the sign of x - zero_in is added too, as in TFLite.
    bool rounds_twice = false;

    bool operator==(const IntegerRescale&) const = default;
};

/// The settings of the kinds from `IntegerConvolution` on. Such an operator rescales its first two
/// inputs by `operands`, computes on the results exactly, rescales that by `result`, and clamps
/// it, at least to the range of the output's type. So a convolution has its zero points in
/// `operands`, and a `Rescale` has only a `result` and a clamp. Strides, dilations and the size of
/// a pool are in `Attributes`.
///
/// An `IntegerMultiply` without a shift, and a `ShiftLeft`, keep the low 32 bits. Any other value
/// that passes 32 bits before `result` is undefined, unless it is a sum of 16-bit products.
struct IntegerSettings {
    std::array<IntegerRescale, 2> operands;
    IntegerRescale result;
    int clamp_min = INT32_MIN, clamp_max = INT32_MAX;
    /// Top, bottom, left, right. A transposed convolution adds them to its output, and they may
    /// then be negative.
    std::array<int, 4> padding{};
    int shift = 0;       ///< IntegerMultiply: the product is shifted right, with halves going up.
    bool rounds = false; ///< ShiftRight: halves go up. Otherwise it rounds down.

    /// IntegerResize, for rows and for columns: output i lies at (i * step + offset) / unit of
    /// the input. It takes the nearer neighbour, or adds both with weights that sum to `unit`.
    struct Sampling {
        int unit = 1, step = 1, offset = 0;
        bool operator==(const Sampling&) const = default;
    };
    std::array<Sampling, 2> sampling;
    bool bilinear = false;

    bool operator==(const IntegerSettings&) const = default;
};

/// Stands for an optional operand that is left out.
inline constexpr TensorId no_tensor{-1};

struct Operator {
    OperatorKind kind = OperatorKind::Opaque;
    std::string type; ///< The name that users know: "CONV_2D", or a custom operator's code.
    std::vector<TensorId> inputs, outputs;
    std::vector<TensorId> intermediates; ///< They carry quantisation only (Lstm).
    Attributes attributes;
    Bytes custom_options;
    /// Its index in the source file. It is then written back with that operator's code and
    /// options, so a pass that changes `kind` or `attributes` must clear this.
    std::optional<int> origin;
    /// On the CPU, its kernel may take working buffers from bytes of the arena that the runtime
    /// thinks are free. The output format sets this after the passes.
    bool borrows_memory = false;
    IntegerSettings integer;
    std::string location; ///< Where it comes from, for messages: "operator 12 (model.py:40)".
    /// What it runs, by position in the main Graph's `bodies`: a loop's condition and then its
    /// body, or the two branches.
    std::vector<int> callees;
};

struct Metadata {
    std::string name;
    Bytes data;
};

/// Operators are in an order in which they can run. A pass keeps the number and order of `inputs`
/// and `outputs`. Tensors that nothing mentions are not written.
struct Graph {
    IdVector<TensorId, Tensor> tensors;
    IdVector<OperatorId, Operator> operators;
    std::vector<TensorId> inputs, outputs;
    std::vector<Metadata> metadata;
    std::vector<std::string> notes; ///< What the user should hear: "the batch is taken as 1".
    Bytes source;                   ///< The file. Signatures and options are copied from it.
    /// The model's other graphs: those that its operators run, and its further entry points. Only
    /// the main Graph has them, and a pass empties one that is no longer needed. Each is compiled
    /// on its own, so later components are given one Graph at a time.
    std::vector<Graph> bodies;
    std::string name; ///< Of a body, for users.
};

/// An operator's name for users: that of its first output, or its type where that is empty.
const std::string& name_of(const Graph& graph, OperatorId id);

/// A plugin component that rewrites a Graph into one that gives the same bytes.
class Pass {
public:
    virtual ~Pass() = default;
    [[nodiscard]] virtual Graph run(Graph graph) const = 0;
};

} // namespace carina
