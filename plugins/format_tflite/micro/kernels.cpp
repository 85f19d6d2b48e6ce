#include "format_tflite/micro/kernels.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::micro {
namespace {

constexpr Types only(DataType type) {
    return static_cast<Types>(1U << static_cast<unsigned>(type));
}

constexpr Types i8 = only(DataType::Int8), u8 = only(DataType::UInt8), i16 = only(DataType::Int16),
                i32 = only(DataType::Int32), u32 = only(DataType::UInt32),
                i64 = only(DataType::Int64), f32 = only(DataType::Float32),
                boolean = only(DataType::Bool), any = UINT16_MAX;
constexpr Types castable = i8 | i16 | i32 | u32 | f32 | boolean;

constexpr KernelEntry builtin_kernels[] = {
    {"ABS", "Abs", i8 | i16 | f32, 32},
    {"ADD", "Add", i8 | i16 | i32 | f32, 72},
    {"ADD_N", "AddN", i8 | f32, 48},
    {"ARG_MAX", "ArgMax", i8 | f32, 4},
    {"ARG_MIN", "ArgMin", i8 | f32, 4},
    {"ASSIGN_VARIABLE", "AssignVariable", any, 16},
    {"AVERAGE_POOL_2D", "AveragePool2D", i8 | i16 | f32, 72},
    {"BATCH_MATMUL", "BatchMatMul", i8 | i16 | f32, 100},
    {"BATCH_TO_SPACE_ND", "BatchToSpaceNd", i8 | f32, 0},
    {"BROADCAST_ARGS", "BroadcastArgs", i32 | i64, 0},
    {"BROADCAST_TO", "BroadcastTo", any, 0},
    {"CALL_ONCE", "CallOnce", any, 20},
    {"CAST", "Cast", castable, 8},
    {"CEIL", "Ceil", f32, 0},
    {"CONCATENATION", "Concatenation", i8 | i16 | i32 | i64 | f32 | boolean, 88},
    {"CONV_2D", "Conv2D", i8 | i16 | f32, 108},
    {"COS", "Cos", f32, 0},
    {"CUMSUM", "CumSum", i8 | f32, 52},
    {"DEPTHWISE_CONV_2D", "DepthwiseConv2D", i8 | i16 | f32, 108},
    {"DEPTH_TO_SPACE", "DepthToSpace", i8 | f32, 36},
    {"DEQUANTIZE", "Dequantize", i8 | u8 | i16, 32},
    {"DIV", "Div", i8 | i32 | f32, 36},
    {"DYNAMIC_UPDATE_SLICE", "DynamicUpdateSlice", i8 | i16 | i32 | f32, 0},
    {"ELU", "Elu", i8 | f32, 256},
    {"EMBEDDING_LOOKUP", "EmbeddingLookup", i8 | f32, 48},
    {"EQUAL", "Equal", i8 | i32 | i64 | f32 | boolean, 32},
    {"EXP", "Exp", f32, 0},
    {"EXPAND_DIMS", "ExpandDims", i8 | i16 | f32, 0},
    {"FILL", "Fill", i8 | i32 | f32, 0},
    {"FLOOR", "Floor", f32, 0},
    {"FLOOR_DIV", "FloorDiv", f32, 0},
    {"FLOOR_MOD", "FloorMod", f32, 0},
    {"FULLY_CONNECTED", "FullyConnected", i8 | i16 | f32, 112},
    {"GATHER", "Gather", i8 | f32, 40},
    {"GATHER_ND", "GatherNd", i8 | f32, 32},
    {"GREATER", "Greater", i8 | i16 | i32 | i64 | f32, 32},
    {"GREATER_EQUAL", "GreaterEqual", i8 | i32 | i64 | f32, 32},
    {"HARD_SWISH", "HardSwish", i8 | f32, 32},
    {"IF", "If", any, 24},
    {"L2_NORMALIZATION", "L2Normalization", i8 | f32, 20},
    {"L2_POOL_2D", "L2Pool2D", f32, 72},
    {"LEAKY_RELU", "LeakyRelu", i8 | i16 | f32, 36},
    {"LESS", "Less", i8 | i32 | i64 | f32, 32},
    {"LESS_EQUAL", "LessEqual", i8 | i32 | i64 | f32, 32},
    {"LOG", "Log", f32, 0},
    {"LOGICAL_AND", "LogicalAnd", any, 0},
    {"LOGICAL_NOT", "LogicalNot", boolean, 0},
    {"LOGICAL_OR", "LogicalOr", any, 0},
    {"LOGISTIC", "Logistic", i8 | i16 | f32, 16},
    {"LOG_SOFTMAX", "LogSoftmax", i8 | f32, 48},
    {"MAXIMUM", "Maximum", i8 | i16 | i32 | i64 | f32, 0},
    {"MAX_POOL_2D", "MaxPool2D", i8 | i16 | f32, 72},
    {"MEAN", "Mean", i8 | i16 | f32, 52},
    {"MINIMUM", "Minimum", i8 | i16 | i32 | i64 | f32, 0},
    {"MIRROR_PAD", "MirrorPad", i8 | f32, 36},
    {"MUL", "Mul", i8 | i16 | i32 | f32, 52},
    {"NEG", "Neg", f32, 0},
    {"NOT_EQUAL", "NotEqual", i8 | i32 | i64 | f32 | boolean, 32},
    {"PACK", "Pack", i8 | i16 | i32 | i64 | f32, 8},
    {"PAD", "Pad", i8 | i16 | i32 | f32, 64},
    {"PADV2", "PadV2", i8 | i16 | i32 | f32, 64},
    {"PRELU", "Prelu", i8 | i16 | f32, 32},
    {"QUANTIZE", "Quantize", i8 | u8 | i16 | i32 | f32, 32},
    {"READ_VARIABLE", "ReadVariable", any, 0},
    {"REDUCE_ALL", "ReduceAll", boolean, 52},
    {"REDUCE_MAX", "ReduceMax", i8 | f32, 52},
    {"REDUCE_MIN", "ReduceMin", i8 | f32, 52},
    {"RELU", "Relu", i8 | i16 | f32, 32},
    {"RELU6", "Relu6", i8 | i16 | f32, 16},
    {"RESHAPE", "Reshape", any, 36},
    {"RESIZE_BILINEAR", "ResizeBilinear", i8 | f32, 4},
    {"RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor", i8 | i16 | f32, 4},
    {"REVERSE_V2", "ReverseV2", i8 | u8 | i16 | i32 | i64 | f32 | boolean, 0},
    {"ROUND", "Round", f32, 0},
    {"RSQRT", "Rsqrt", i8 | i16 | f32, 32},
    {"SELECT_V2", "SelectV2", i8 | i16 | f32, 16},
    {"SHAPE", "Shape", any, 4},
    {"SIN", "Sin", f32, 0},
    {"SLICE", "Slice", i8 | i16 | i32 | f32 | boolean, 0},
    {"SOFTMAX", "Softmax", i8 | i16 | f32, 84},
    {"SPACE_TO_BATCH_ND", "SpaceToBatchNd", i8 | f32, 16},
    {"SPACE_TO_DEPTH", "SpaceToDepth", i8 | f32, 36},
    {"SPLIT", "Split", i8 | i16 | i32 | f32, 4},
    {"SPLIT_V", "SplitV", i8 | i16 | i32 | f32, 4},
    {"SQRT", "Sqrt", f32, 0},
    {"SQUARE", "Square", f32, 0},
    {"SQUARED_DIFFERENCE", "SquaredDifference", i8 | i16 | i32 | f32, 112},
    {"SQUEEZE", "Squeeze", any, 36},
    {"STRIDED_SLICE", "StridedSlice", i8 | i16 | i32 | f32 | boolean, 120},
    {"SUB", "Sub", i8 | i16 | i32 | f32, 72},
    {"SUM", "Sum", i8 | i16 | f32, 52},
    {"SVDF", "Svdf", i8 | f32, 60},
    {"TANH", "Tanh", i8 | i16 | f32, 16},
    {"TRANSPOSE", "Transpose", i8 | i16 | f32, 0},
    {"TRANSPOSE_CONV", "TransposeConv", i8 | i16 | f32, 116},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM", i8 | i16 | f32, 704},
    {"UNPACK", "Unpack", i8 | i16 | i32 | f32, 8},
    {"VAR_HANDLE", "VarHandle", any, 32},
    {"WHILE", "While", any, 24},
    {"ZEROS_LIKE", "ZerosLike", i8 | i32 | i64 | f32, 0},
};
static_assert(std::ranges::is_sorted(builtin_kernels, {}, &KernelEntry::type));

constexpr KernelEntry custom_kernels[] = {
    {"ethos-u", "EthosU", any, 16},
    {"CIRCULAR_BUFFER", "CircularBuffer", i8, 16},
    {"TFLM_DECODE", "Decode", any, 256},
    {"TFLite_Detection_PostProcess", "DetectionPostprocess", f32, 128},
    {"SignalDelay", "Delay", i16, 48},
    {"SignalEnergy", "Energy", i16, 16},
    {"SignalFftAutoScale", "FftAutoScale", i16, 0},
    {"SignalFilterBank", "FilterBank", u32, 80},
    {"SignalFilterBankLog", "FilterBankLog", u32, 16},
    {"SignalFilterBankSpectralSubtraction", "FilterBankSpectralSubtraction", u32, 64},
    {"SignalFilterBankSquareRoot", "FilterBankSquareRoot", any, 0},
    {"SignalFramer", "Framer", i16, 48},
    {"SignalIrfft", "Irfft", i16 | i32 | f32, 48},
    {"SignalOverlapAdd", "OverlapAdd", i16 | f32, 48},
    {"SignalPCAN", "PCAN", u32, 16},
    {"SignalRfft", "Rfft", i16 | i32 | f32, 64},
    {"SignalStacker", "Stacker", i16, 64},
    {"SignalWindow", "Window", i16, 16},
};

bool has(Types types, DataType type) {
    return (types & only(type)) != 0;
}

/// "int8, int16 and float32".
std::string names_of(Types types) {
    std::string text;
    for (auto type = DataType{}; type != DataType::Other;
         type = static_cast<DataType>(index_of(type) + 1)) {
        if (has(types, type)) {
            types &= static_cast<Types>(~only(type));
            text += text.empty() ? "" : (types == 0 ? " and " : ", ");
            text += name_of(type);
        }
    }
    return text;
}

/// What a kernel can make of data of that type.
Types result_types(OperatorKind kind, DataType data) {
    switch (kind) {
    case OperatorKind::Cast: return castable;
    case OperatorKind::Dequantise: return f32;
    case OperatorKind::ArgMax:
    case OperatorKind::ArgMin: return i32;
    case OperatorKind::Softmax: return data == DataType::Int8 ? i8 | i16 : only(data);
    case OperatorKind::Quantise:
        switch (data) {
        case DataType::Int8: return i8 | u8 | i16 | i32;
        case DataType::UInt8: return i8;
        case DataType::Int16: return i8 | i16 | i32;
        default: return i8 | i16;
        }
    default: return any;
    }
}

bool has_weights(OperatorKind kind) {
    using enum OperatorKind;
    return kind == Convolution || kind == DepthwiseConvolution || kind == TransposedConvolution ||
           kind == FullyConnected || kind == BatchMatMul || kind == Lstm || kind == Svdf;
}

/// The other kernels refuse axes, sizes and indices of int64, or misread them as int32.
bool takes_wide_indices(const Operator& op) {
    using enum OperatorKind;
    return op.kind == MirrorPad || op.kind == BroadcastTo || op.kind == Fill ||
           op.kind == Reshape || op.kind == Slice || op.type == "DYNAMIC_UPDATE_SLICE";
}

/// On int16 data these two read any bias as int64, and give wrong results without an error.
bool misreads_narrow_bias(const Operands& layer) {
    const OperatorKind kind = layer.op.kind;
    return (kind == OperatorKind::TransposedConvolution &&
            layer.input(3).type == DataType::Int32) ||
           (kind == OperatorKind::DepthwiseConvolution && layer.input(2).type == DataType::Int32);
}

/// The inputs that decide the output's shape, where the kernel insists that they are constant.
Range constant_inputs(OperatorKind kind) {
    switch (kind) {
        using enum OperatorKind;
    case Fill:
    case Split: return {0, 1};
    case BroadcastTo:
    case ExpandDims:
    case Pad:
    case ResizeBilinear:
    case ResizeNearest:
    case Transpose: return {1, 2};
    case SplitSizes: return {2, 3};
    case StridedSlice: return {1, 4};
    default: return {};
    }
}

/// TFLite Micro's LSTM has all four gates, and no peepholes, projection or layer normalisation.
bool is_plain_lstm(const Operands& lstm) {
    constexpr size_t input_gate = 1, extras[] = {9, 10, 11, 16, 17, 20, 21, 22, 23};
    return lstm.has_input(input_gate) &&
           std::ranges::none_of(extras, [&](size_t index) { return lstm.has_input(index); });
}

/// Completes "has no ... kernel".
std::string missing_variant(const KernelEntry& kernel, const Operands& operands) {
    const Operator& op = operands.op;
    const DataType data = operands.data().type, result = operands.output().type;
    const Range constants = constant_inputs(op.kind);
    for (int i = constants.begin; i < constants.end; ++i) {
        if (!operands.input(static_cast<size_t>(i)).constant()) {
            return "for axes or sizes that are computed at run time";
        }
    }
    if (kernel.types == any) {
        return {};
    }
    if (!has(kernel.types, data)) {
        return fmt::format("for {}, only for {}",
                           data == DataType::Other ? "that type" : name_of(data),
                           names_of(kernel.types));
    }
    if (const Types results = result_types(op.kind, data); !has(results, result)) {
        return fmt::format("from {} to {}, only to {}", name_of(data), name_of(result),
                           names_of(results));
    }
    if (data == DataType::Int32 && !operands.data().quantisation.scales.empty() &&
        (op.kind == OperatorKind::Add || op.kind == OperatorKind::Subtract ||
         op.kind == OperatorKind::Divide)) {
        return "for int32 with a scale";
    }
    if (op.kind == OperatorKind::Lstm && !is_plain_lstm(operands)) {
        return "with peepholes, a projection, layer normalisation or coupled gates";
    }
    if (op.kind == OperatorKind::Prelu && data == DataType::Int16 &&
        operands.input(1).type != DataType::Int8) {
        return "for int16 with slopes that are not int8";
    }
    if (data == DataType::Int16 && misreads_narrow_bias(operands)) {
        return "for int16 with an int32 bias, only with int64";
    }
    if (has_weights(op.kind)) {
        const DataType weights = operands.input(1).type;
        return (data == DataType::Float32) == (weights == DataType::Float32)
                   ? ""
                   : fmt::format("for {} with {} weights", name_of(data),
                                 weights == DataType::Other ? "packed" : name_of(weights));
    }
    for (size_t i = 0; data != DataType::Int64 && i < op.inputs.size(); ++i) {
        if (operands.input(i).type == DataType::Int64 && !takes_wide_indices(op)) {
            return "for int64 axes, sizes or indices, only for int32";
        }
    }
    return {};
}

const Tensor& tensor_at(const Graph& graph, const std::vector<TensorId>& ids, size_t index) {
    static const Tensor absent;
    return index < ids.size() && ids[index] != no_tensor ? graph.tensors[ids[index]] : absent;
}

} // namespace

bool Operands::has_input(size_t index) const {
    return index < op.inputs.size() && op.inputs[index] != no_tensor;
}

const Tensor& Operands::input(size_t index) const {
    return tensor_at(graph, op.inputs, index);
}

const Tensor& Operands::output() const {
    return tensor_at(graph, op.outputs, 0);
}

const Tensor& Operands::data() const {
    if (op.kind == OperatorKind::TransposedConvolution) {
        return input(2);
    }
    const bool second = op.kind == OperatorKind::Split || op.kind == OperatorKind::Fill ||
                        op.type == "SELECT_V2" || op.type == "EMBEDDING_LOOKUP";
    return input(second ? 1 : 0);
}

int64_t length(const Tensor& tensor, int axis) {
    const auto index = static_cast<size_t>(axis < 0 ? axis + std::ssize(tensor.shape) : axis);
    return index < tensor.shape.size() ? tensor.shape[index] : 1;
}

const KernelEntry* kernel_of(const Operator& op) {
    const std::string_view type = op.type;
    if (op.kind == OperatorKind::Custom) {
        const auto* found = std::ranges::find(custom_kernels, type, &KernelEntry::type);
        return found == std::end(custom_kernels) ? nullptr : found;
    }
    const auto* found = std::ranges::lower_bound(builtin_kernels, type, {}, &KernelEntry::type);
    return found == std::end(builtin_kernels) || found->type != type ? nullptr : found;
}

std::string refusal(const Graph& graph, const Operator& op) {
    const KernelEntry* kernel = kernel_of(op);
    if (kernel == nullptr) {
        return fmt::format("has no {} kernel", op.type);
    }
    const std::string variant = missing_variant(*kernel, {graph, op});
    return variant.empty() ? "" : fmt::format("has no {} kernel {}", op.type, variant);
}

} // namespace carina::micro
