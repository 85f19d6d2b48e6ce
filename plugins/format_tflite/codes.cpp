#include "format_tflite/codes.hpp"

#include <carina/error.hpp>

#include <algorithm>

namespace carina::file {
namespace {

using Kind = OperatorKind;

constexpr Spelling spellings[] = {
    {Kind::Custom, Builtin::CUSTOM},
    {Kind::Convolution, Builtin::CONV_2D, Options::Convolution},
    {Kind::DepthwiseConvolution, Builtin::DEPTHWISE_CONV_2D, Options::Depthwise},
    {Kind::TransposedConvolution, Builtin::TRANSPOSE_CONV, Options::TransposedConvolution},
    {Kind::FullyConnected, Builtin::FULLY_CONNECTED, Options::FullyConnected},
    {Kind::BatchMatMul, Builtin::BATCH_MATMUL, Options::BatchMatMul},
    {Kind::AveragePool, Builtin::AVERAGE_POOL_2D, Options::Pool},
    {Kind::MaxPool, Builtin::MAX_POOL_2D, Options::Pool},
    {Kind::Mean, Builtin::MEAN, Options::Reduce},
    {Kind::Sum, Builtin::SUM, Options::Reduce},
    {Kind::ReduceMax, Builtin::REDUCE_MAX, Options::Reduce},
    {Kind::ReduceMin, Builtin::REDUCE_MIN, Options::Reduce},
    {Kind::ReduceProduct, Builtin::REDUCE_PROD, Options::Reduce},
    {Kind::ReduceAny, Builtin::REDUCE_ANY, Options::Reduce},
    {Kind::ReduceAll, Builtin::REDUCE_ALL, Options::Reduce},
    {Kind::ArgMax, Builtin::ARG_MAX, Options::ArgMax},
    {Kind::ArgMin, Builtin::ARG_MIN, Options::ArgMin},
    {Kind::Softmax, Builtin::SOFTMAX, Options::Softmax},
    {Kind::LogSoftmax, Builtin::LOG_SOFTMAX},
    {Kind::L2Normalise, Builtin::L2_NORMALIZATION, Options::L2Normalise},
    {Kind::Lstm, Builtin::UNIDIRECTIONAL_SEQUENCE_LSTM, Options::Lstm},
    {Kind::Svdf, Builtin::SVDF, Options::Svdf},
    {Kind::Add, Builtin::ADD, Options::Add},
    {Kind::AddN, Builtin::ADD_N},
    {Kind::Subtract, Builtin::SUB, Options::Subtract},
    {Kind::Multiply, Builtin::MUL, Options::Multiply},
    {Kind::Divide, Builtin::DIV, Options::Divide},
    {Kind::FloorDivide, Builtin::FLOOR_DIV},
    {Kind::FloorModulo, Builtin::FLOOR_MOD},
    {Kind::Minimum, Builtin::MINIMUM},
    {Kind::Maximum, Builtin::MAXIMUM},
    {Kind::SquaredDifference, Builtin::SQUARED_DIFFERENCE},
    {Kind::Power, Builtin::POW},
    {Kind::Prelu, Builtin::PRELU},
    {Kind::RightShift, Builtin::RIGHT_SHIFT},
    {Kind::Abs, Builtin::ABS},
    {Kind::Negate, Builtin::NEG},
    {Kind::Square, Builtin::SQUARE},
    {Kind::Sqrt, Builtin::SQRT},
    {Kind::Rsqrt, Builtin::RSQRT},
    {Kind::Exp, Builtin::EXP},
    {Kind::Log, Builtin::LOG},
    {Kind::Sin, Builtin::SIN},
    {Kind::Cos, Builtin::COS},
    {Kind::Floor, Builtin::FLOOR},
    {Kind::Ceil, Builtin::CEIL},
    {Kind::Round, Builtin::ROUND},
    {Kind::Sign, Builtin::SIGN},
    {Kind::Relu, Builtin::RELU},
    {Kind::Relu6, Builtin::RELU6},
    {Kind::ReluMinus1To1, Builtin::RELU_N1_TO_1},
    {Kind::Relu0To1, Builtin::RELU_0_TO_1},
    {Kind::LeakyRelu, Builtin::LEAKY_RELU, Options::LeakyRelu},
    {Kind::Elu, Builtin::ELU},
    {Kind::Gelu, Builtin::GELU, Options::Gelu},
    {Kind::HardSwish, Builtin::HARD_SWISH},
    {Kind::Logistic, Builtin::LOGISTIC},
    {Kind::Tanh, Builtin::TANH},
    {Kind::Quantise, Builtin::QUANTIZE},
    {Kind::Dequantise, Builtin::DEQUANTIZE},
    {Kind::Cast, Builtin::CAST, Options::Cast},
    {Kind::Reshape, Builtin::RESHAPE, Options::Reshape},
    {Kind::Squeeze, Builtin::SQUEEZE, Options::Squeeze},
    {Kind::ExpandDims, Builtin::EXPAND_DIMS},
    {Kind::Transpose, Builtin::TRANSPOSE},
    {Kind::Reverse, Builtin::REVERSE_V2},
    {Kind::Tile, Builtin::TILE},
    {Kind::BroadcastTo, Builtin::BROADCAST_TO},
    {Kind::Pad, Builtin::PAD},
    {Kind::Pad, Builtin::PADV2},
    {Kind::MirrorPad, Builtin::MIRROR_PAD, Options::MirrorPad},
    {Kind::Concatenate, Builtin::CONCATENATION, Options::Concatenate},
    {Kind::Pack, Builtin::PACK, Options::Pack},
    {Kind::Unpack, Builtin::UNPACK, Options::Unpack},
    {Kind::Split, Builtin::SPLIT, Options::Split},
    {Kind::SplitSizes, Builtin::SPLIT_V, Options::SplitSizes},
    {Kind::Slice, Builtin::SLICE},
    {Kind::StridedSlice, Builtin::STRIDED_SLICE, Options::StridedSlice},
    {Kind::Gather, Builtin::GATHER, Options::Gather},
    {Kind::GatherNd, Builtin::GATHER_ND},
    {Kind::DepthToSpace, Builtin::DEPTH_TO_SPACE, Options::DepthToSpace},
    {Kind::SpaceToDepth, Builtin::SPACE_TO_DEPTH, Options::SpaceToDepth},
    {Kind::SpaceToBatch, Builtin::SPACE_TO_BATCH_ND},
    {Kind::BatchToSpace, Builtin::BATCH_TO_SPACE_ND},
    {Kind::ResizeNearest, Builtin::RESIZE_NEAREST_NEIGHBOR, Options::ResizeNearest},
    {Kind::ResizeBilinear, Builtin::RESIZE_BILINEAR, Options::ResizeBilinear},
    {Kind::Shape, Builtin::SHAPE, Options::Shape},
    {Kind::Rank, Builtin::RANK},
    {Kind::Fill, Builtin::FILL},
    {Kind::ZerosLike, Builtin::ZEROS_LIKE},
    {Kind::Range, Builtin::RANGE},
};

constexpr std::pair<DataType, Element> elements[] = {
    {DataType::Int8, Element::Int8},       {DataType::UInt8, Element::UInt8},
    {DataType::Int16, Element::Int16},     {DataType::UInt16, Element::UInt16},
    {DataType::Int32, Element::Int32},     {DataType::UInt32, Element::UInt32},
    {DataType::Int64, Element::Int64},     {DataType::Float16, Element::Float16},
    {DataType::Float32, Element::Float32}, {DataType::Float64, Element::Float64},
    {DataType::Bool, Element::Bool},
};

} // namespace

const Spelling* spelling_of(Builtin builtin) {
    const auto* found = std::ranges::find(spellings, builtin, &Spelling::builtin);
    return found == std::end(spellings) ? nullptr : found;
}

const Spelling* spelling_of(OperatorKind kind) {
    const auto* found = std::ranges::find(spellings, kind, &Spelling::kind);
    return found == std::end(spellings) ? nullptr : found;
}

Builtin builtin_of(const Code& code) {
    return std::max(code.builtin(), static_cast<Builtin>(code.short_builtin()));
}

std::string type_of(const Code& code) {
    const Builtin builtin = builtin_of(code);
    if (builtin == Builtin::CUSTOM && code.custom() != nullptr) {
        return code.custom()->str();
    }
    const std::string name = EnumNameBuiltin(builtin);
    return name.empty() ? "BUILTIN_" + std::to_string(static_cast<int>(builtin)) : name;
}

DataType data_type_of(Element element) {
    for (const auto& [ours, theirs] : elements) {
        if (theirs == element) {
            return ours;
        }
    }
    return DataType::Other;
}

Element element_of(DataType type) {
    for (const auto& [ours, theirs] : elements) {
        if (ours == type) {
            return theirs;
        }
    }
    throw Error("a tensor that is not from the source model must have a numeric type");
}

} // namespace carina::file
