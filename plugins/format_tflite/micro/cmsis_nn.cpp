// The memory of the kernels that TFLite Micro takes from CMSIS-NN 7. Where that depends on the
// compiler, or on whether the kernels are built for speed or for size, this gives the larger.
#include "format_tflite/micro/kernel_memory.hpp"

#include <algorithm>

namespace carina::micro {
namespace {

constexpr int64_t word = 4;

/// A filter is laid out as outputs, rows, columns, inputs.
int64_t taps_of(const Tensor& filter) {
    return length(filter, 1) * length(filter, 2);
}

/// A convolution gathers the inputs under a few output pixels: four pixels as they are with
/// Helium, and else two, widened to 16 bits. Either way that is 4 bytes for each int8 value.
int64_t gathered_bytes(int64_t window_values, DataType type, KernelSet kernels) {
    const bool wide = type == DataType::Int16 && kernels == KernelSet::CmsisHelium;
    return round_up(window_values, 16) * (wide ? 8 : 4);
}

int64_t convolution_bytes(const Operands& operands, KernelSet kernels) {
    const Tensor &data = operands.data(), &filter = operands.input(1);
    const bool pointwise = taps_of(filter) == 1 && length(filter, 3) == length(data, 3) &&
                           operands.op.attributes.dilation_x == 1 &&
                           operands.op.attributes.dilation_y == 1;
    if (pointwise && data.type == DataType::Int8 && kernels == KernelSet::CmsisHelium) {
        return 0;
    }
    return gathered_bytes(taps_of(filter) * length(data, 3), data.type, kernels);
}

int64_t depthwise_bytes(const Operands& operands, KernelSet kernels) {
    constexpr int64_t helium_channels = 124; // It gathers so many at a time, for four pixels.
    const Tensor &data = operands.data(), &filter = operands.input(1);
    const Attributes& attributes = operands.op.attributes;
    const int64_t taps = taps_of(filter), depth = length(data, 3), outputs = length(filter, 3);
    const bool helium = kernels == KernelSet::CmsisHelium;
    if (data.type != DataType::Int8) {
        return 0;
    }
    if (helium && depth == 1 && outputs > 1) { // It runs as a convolution, on a turned filter.
        return gathered_bytes(taps, data.type, kernels) + filter.elements();
    }
    if (depth != outputs || length(data, 0) != 1 || attributes.dilation_x != 1 ||
        attributes.dilation_y != 1) {
        return 0;
    }
    if (helium) {
        return 4 * helium_channels * taps;
    }
    return length(filter, 1) == 3 && length(filter, 2) == 3 ? 0 : 2 * depth * taps;
}

/// It either runs as a convolution on a reversed filter, or sums a few output rows at a time.
std::vector<int64_t> transposed_convolution_buffers(const Operands& operands, KernelSet kernels) {
    constexpr int64_t least_depth_to_reverse = 17;
    const Tensor &data = operands.data(), &filter = operands.input(1);
    const int64_t stride_y = operands.op.attributes.stride_y;
    const int64_t stride_x = operands.op.attributes.stride_x;
    if (std::max(stride_y, stride_x) <= 2 && length(data, 3) >= least_depth_to_reverse) {
        return {gathered_bytes(taps_of(filter) * length(data, 3), data.type, kernels),
                filter.elements()};
    }
    const int64_t rows = std::max(length(filter, 1), stride_y);
    const int64_t columns =
        (length(data, 2) - 1) * stride_x + std::max(length(filter, 2), stride_y);
    // A stride from the file may be any number.
    const double sums = static_cast<double>(rows) * static_cast<double>(columns) *
                        static_cast<double>(length(filter, 0));
    return {word * static_cast<int64_t>(std::clamp<double>(sums, 0, INT32_MAX)), 0};
}

/// With Helium it sums each row of weights: once, or at each run if the weights are not constant or
/// the kernel is built for size.
void add_weight_sums(int64_t rows, KernelMemory& memory) {
    memory.keep(word * rows);
    memory.working.push_back(word * rows);
}

void add_fully_connected(const Operands& operands, KernelSet kernels, KernelMemory& memory) {
    const Tensor& weights = operands.input(1);
    const int64_t outputs = length(operands.output(), -1), inputs = length(weights, -1);
    if (operands.output().shape.size() > 2 && inputs % 4 == 0) { // It runs as a convolution.
        if (weights.quantisation.scales.size() <= 1) {
            memory.working.push_back(2 * word * outputs);
        }
        if (kernels == KernelSet::CmsisDsp) {
            memory.working.push_back(gathered_bytes(inputs, DataType::Int8, kernels));
        }
    } else if (kernels == KernelSet::CmsisHelium) {
        add_weight_sums(outputs, memory);
    }
}

} // namespace

void use_cmsis_nn(const Operands& operands, KernelSet kernels, KernelMemory& memory) {
    constexpr int64_t lstm_parameter_bytes = 256;
    constexpr size_t lstm_hidden_state = 18;
    const Tensor& data = operands.data();
    const bool helium = kernels == KernelSet::CmsisHelium, bytes = data.type == DataType::Int8;
    const auto borrow = [&](int64_t size) {
        if (size > 0) {
            memory.working.push_back(size);
        }
    };
    if (!bytes && data.type != DataType::Int16) {
        return;
    }
    switch (operands.op.kind) {
        using enum OperatorKind;
    case Convolution: borrow(convolution_bytes(operands, kernels)); break;
    case DepthwiseConvolution: borrow(depthwise_bytes(operands, kernels)); break;
    case AveragePool: borrow(helium ? 0 : word * length(data, -1)); break;
    case BatchMatMul: borrow(helium && bytes ? word * length(operands.output(), -1) : 0); break;
    case Svdf:
        if (helium) {
            add_weight_sums(length(operands.input(1), 0), memory);
        }
        break;
    case FullyConnected:
        if (bytes) {
            add_fully_connected(operands, kernels, memory);
        }
        break;
    case TransposedConvolution:
        if (bytes) {
            memory.working = transposed_convolution_buffers(operands, kernels);
        }
        break;
    case Lstm: // The sums of the weights of four gates, from the input and from the state.
        memory.keep(lstm_parameter_bytes);
        memory.keep(word * size_of(data.type) * length(operands.input(lstm_hidden_state), -1), 8);
        break;
    default: break;
    }
}

} // namespace carina::micro
