// The Graph: a network as operators and tensors, whatever file it came from.
#pragma once

#include <carina/values.hpp>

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

    [[nodiscard]] bool constant() const { return !data.empty(); }
    [[nodiscard]] int64_t elements() const;
    [[nodiscard]] int64_t size_bytes() const { return elements() * size_of(type); }
    /// The elements of an integer or Boolean constant.
    [[nodiscard]] std::vector<int64_t> integers() const;
};

/// What an operator computes. Operands come in the order that TFLite defines for the operator of
/// that name, and shapes, axes and paddings that it passes as tensors stay tensors.
/// `Opaque` is any other built-in operator: it can only stay on the CPU.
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
    /// thinks are free. The host sets this after the passes.
    bool borrows_memory = false;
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
    Bytes source; ///< The file. Other subgraphs, signatures and options are copied from it.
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
