#include "ethos_u/lowering/recipes/layers.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/padding.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u/lowering/sketch/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u {
namespace {

constexpr int64_t max_weight_sum = int64_t{127} * 65536;

int channels_of(const Node& node, LayerInputs inputs) {
    return inputs.depthwise ? node.input(1).shape.back() : node.input(1).shape.front();
}

/// The magnitudes of one output channel's positive and negative weights, added up.
struct WeightSums {
    int64_t positive = 0, negative = 0;
};

std::vector<WeightSums> weight_sums(const Node& node, LayerInputs inputs) {
    const Weights weights = weights_of(node, inputs);
    std::vector<WeightSums> sums(static_cast<size_t>(weights.outputs));
    const size_t taps = weights.values.size() / sums.size();
    for (size_t c = 0; c < sums.size(); ++c) {
        for (const int16_t weight : std::span(weights.values).subspan(c * taps, taps)) {
            (weight < 0 ? sums[c].negative : sums[c].positive) += std::abs(weight);
        }
    }
    return sums;
}

/// A bound on those two sums together, which saves reading the weights of all but odd layers.
int64_t crude_weight_sum(const Node& node, LayerInputs inputs) {
    return node.input(1).elements() / channels_of(node, inputs) * UINT8_MAX;
}

Breach check_weight_sum(const Node& node, LayerInputs inputs) {
    if (crude_weight_sum(node, inputs) <= max_weight_sum) {
        return "";
    }
    const std::vector<WeightSums> sums = weight_sums(node, inputs);
    const auto heavy = std::ranges::find_if(
        sums, [](const WeightSums& sum) { return sum.positive + sum.negative > max_weight_sum; });
    return heavy == sums.end() ? ""
                               : fmt::format("those of channel {} exceed it", heavy - sums.begin());
}

/// For each channel, the largest magnitude that any input gives its sum, bias included.
std::vector<int64_t> largest_sums(const Node& node, LayerInputs inputs) {
    const auto [low, high] = centred_bounds(node.input(inputs.data));
    const std::vector<WeightSums> sums = weight_sums(node, inputs);
    std::vector<int64_t> reach = node.has_input(inputs.bias) ? node.input(inputs.bias).integers()
                                                             : std::vector<int64_t>(sums.size());
    for (size_t c = 0; c < sums.size(); ++c) {
        const int64_t least = reach[c] + sums[c].positive * low - sums[c].negative * high;
        const int64_t most = reach[c] + sums[c].positive * high - sums[c].negative * low;
        reach[c] = std::max(-least, most);
    }
    return reach;
}

/// Whether some input takes a channel's sum too far for its scale.
bool can_wrap(const Node& node, LayerInputs inputs, const std::vector<ChannelScale>& channels) {
    const int64_t crude = crude_weight_sum(node, inputs) * magnitude_of(node.input(inputs.data));
    return std::ranges::any_of(channels,
                               [&](const ChannelScale& channel) {
                                   return may_wrap(channel.scale, crude + std::abs(channel.bias));
                               }) &&
           !std::ranges::equal(channels, largest_sums(node, inputs),
                               [](const ChannelScale& channel, int64_t reach) {
                                   return !may_wrap(channel.scale, reach);
                               });
}

Breach check_bias(const Node& node, size_t index) {
    const bool may_exceed = node.has_input(index) && node.input(index).type == DataType::Int64;
    const std::vector<int64_t> biases =
        may_exceed ? node.input(index).integers() : std::vector<int64_t>();
    const auto large = std::ranges::find_if_not(biases, fits_bias);
    return large == biases.end() ? "" : fmt::format("one is {}", *large);
}

bool has_64_bit_sums(const Node& node, LayerInputs inputs) {
    const DataType bias_type =
        node.has_input(inputs.bias) ? node.input(inputs.bias).type : node.attributes().bias_type;
    return node.input(inputs.data).type == DataType::Int16 && bias_type != DataType::Int32;
}

/// The int8 scheme has no zero point for weights, and most reference kernels never read one.
bool uses_weight_zero_point(const Node& node) {
    const Tensor& weights = node.input(1);
    return weights.type == DataType::UInt8 || (node.op.kind == OperatorKind::FullyConnected &&
                                               weights.quantisation.scales.size() == 1);
}

/// Sixteen at a time, a count that the compiler turns into vector instructions.
template <class Stored>
void widen(const uint8_t* bytes, std::span<int16_t> values, int zero_point) {
    size_t i = 0;
    for (std::array<Stored, 16> chunk; i + chunk.size() <= values.size(); i += chunk.size()) {
        std::copy_n(bytes + i, chunk.size(), reinterpret_cast<uint8_t*>(chunk.data()));
        for (size_t k = 0; k < chunk.size(); ++k) {
            values[i + k] = static_cast<int16_t>(chunk[k] - zero_point);
        }
    }
    for (; i < values.size(); ++i) {
        values[i] = static_cast<int16_t>(static_cast<Stored>(bytes[i]) - zero_point);
    }
}

/// The weights of `count` groups from `first` on, with zeros between the groups.
Weights joined_groups(const Weights& weights, int group_outputs, int first, int count) {
    Weights joined{group_outputs * count, weights.height, weights.width, weights.inputs * count};
    const int64_t taps = int64_t{weights.height} * weights.width;
    joined.values.resize(static_cast<size_t>(joined.outputs * taps * joined.inputs));
    auto next = weights.values.begin() + first * taps * group_outputs * weights.inputs;
    for (int64_t tap = 0; tap < joined.outputs * taps; ++tap, next += weights.inputs) {
        const int64_t group = tap / taps / group_outputs;
        std::copy_n(next, weights.inputs,
                    joined.values.begin() + tap * joined.inputs + group * weights.inputs);
    }
    return joined;
}

Constraint light_weights(LayerInputs inputs) {
    return {fmt::format("The magnitudes of one output channel's weights add up to at most {}",
                        max_weight_sum),
            "Split the layer along its input channels",
            [=](const Node& node) { return check_weight_sum(node, inputs); }};
}

Constraint short_biases(LayerInputs inputs) {
    return {"Each bias fits in 40 bits", "Quantise the model again with representative data",
            [=](const Node& node) { return check_bias(node, inputs.bias); }};
}

/// The multipliers and shifts go into the channels' records as they are.
Arithmetic integer_arithmetic(const Node& node, LayerInputs inputs) {
    const IntegerSettings& settings = node.op.integer;
    Arithmetic arithmetic = output_stage(settings);
    arithmetic.output_scale = {};
    arithmetic.input_zero_point = settings.operands[0].zero_in;
    arithmetic.wide_accumulator = node.input().type == DataType::Int16;
    for (const int64_t bias : node.input(inputs.bias).integers()) {
        arithmetic.channels.push_back(
            {bias, scale_of(settings.result, arithmetic.channels.size())});
    }
    return arithmetic;
}

} // namespace

Rule integer_layer(std::string operators, OperatorKind kind, std::string method,
                   void (*lower)(Builder&, const Node&)) {
    const LayerInputs inputs{.depthwise = kind == OperatorKind::IntegerDepthwise};
    Rule rule{.operators = std::move(operators),
              .kinds = {kind},
              .method = std::move(method),
              .constraints =
                  integer_constraints({0}, {DataType::Int8, DataType::Int16}, Result::PerChannel),
              .lower = lower};
    rule.constraints.insert(rule.constraints.end(),
                            {constant_input(1, "The weights"),
                             input_type(1, "The weights", {DataType::Int8}), light_weights(inputs),
                             constant_input(inputs.bias, "The bias"), short_biases(inputs)});
    return rule;
}

std::vector<Constraint> layer_constraints(LayerInputs inputs) {
    return {
        same_type({inputs.data}, quantised_types()),
        quantised({inputs.data}),
        constant_input(1, "The weights"),
        input_type(1, "The weights", {DataType::Int8, DataType::UInt8}),
        {"The weights have one scale, or one for each output channel",
         "Quantise the weights per tensor or per output channel",
         [=](const Node& node) -> Breach {
             const Quantisation& quantisation = node.input(1).quantisation;
             const size_t count = quantisation.scales.size();
             const int axis = inputs.depthwise ? 3 : 0;
             return count == 1 || (count > 1 && quantisation.axis == axis)
                        ? ""
                        : fmt::format("they have {} along axis {}", count, quantisation.axis);
         }},
        light_weights(inputs),
        constant_input(inputs.bias, "The bias"),
        input_type(inputs.bias, "The bias", {DataType::Int32, DataType::Int64}),
        short_biases(inputs),
        clamping_activation(),
    };
}

std::function<Breach(const Node&)> sum_overflow(LayerInputs inputs) {
    return [inputs](const Node& node) -> Breach {
        return !has_64_bit_sums(node, inputs) &&
                       std::ranges::max(largest_sums(node, inputs)) > INT32_MAX
                   ? "a sum can pass the reference kernel's 32 bits"
                   : "";
    };
}

Weights weights_of(const Node& node, LayerInputs inputs) {
    const Tensor& tensor = node.input(1);
    const std::vector<int>& shape = tensor.shape;
    Weights weights{channels_of(node, inputs), shape.size() == 4 ? shape[1] : 1,
                    shape.size() == 4 ? shape[2] : 1, inputs.depthwise ? 1 : shape.back()};
    weights.values.resize(tensor.data.size());
    const size_t outputs = static_cast<size_t>(weights.outputs);
    const size_t taps = weights.values.size() / outputs;
    const std::vector<int64_t> zero_points =
        uses_weight_zero_point(node) ? tensor.quantisation.zero_points
                                     : std::vector<int64_t>{node.op.integer.operands[1].zero_in};
    const auto convert = tensor.type == DataType::Int8 ? widen<int8_t> : widen<uint8_t>;
    std::vector<uint8_t> column(inputs.depthwise ? taps : 0);
    for (size_t c = 0; c < outputs; ++c) {
        for (size_t tap = 0; tap < column.size(); ++tap) {
            column[tap] = tensor.data.data()[tap * outputs + c];
        }
        convert(inputs.depthwise ? column.data() : tensor.data.data() + c * taps,
                std::span(weights.values).subspan(c * taps, taps),
                static_cast<int>(zero_points[zero_points.size() > 1 ? c : 0]));
    }
    return weights;
}

Arithmetic layer_arithmetic(const Node& node, LayerInputs inputs) {
    if (node.on_bare_integers()) {
        return integer_arithmetic(node, inputs);
    }

    const Tensor& input = node.input(inputs.data);
    const std::vector<float>& scales = node.input(1).quantisation.scales;
    Arithmetic arithmetic = arithmetic_between(input, node.output(), node.attributes().activation);
    const auto count = static_cast<size_t>(channels_of(node, inputs));
    const bool has_bias = node.has_input(inputs.bias);
    const std::vector<int64_t> biases =
        has_bias ? node.input(inputs.bias).integers() : std::vector<int64_t>(count);

    // The reference scales a 64-bit accumulator by a shorter multiplier, and rounds only once.
    arithmetic.wide_accumulator = input.type == DataType::Int16;
    const bool narrowed = has_64_bit_sums(node, inputs);
    arithmetic.rounding = narrowed ? Rounding::Natural : Rounding::Double;
    // Its per-tensor kernels multiply the two scales in float32.
    const bool in_float = input.type == DataType::UInt8 ||
                          (node.op.kind == OperatorKind::FullyConnected && scales.size() == 1);
    Scale scale;
    for (size_t c = 0; c < count; ++c) {
        if (c < scales.size()) {
            const double product =
                in_float ? scale_of(input) * scales[c] : double{scale_of(input)} * scales[c];
            scale = quantise_scale(product / scale_of(node.output()));
        }
        arithmetic.channels.push_back({biases[c], scale});
    }
    arithmetic.wraps = can_wrap(node, inputs, arithmetic.channels);
    if (arithmetic.wraps && arithmetic.wide_accumulator) {
        refuse_wrap("its int16 output has a tiny scale");
    }
    if (narrowed) {
        for (ChannelScale& channel : arithmetic.channels) {
            channel.scale = narrowed_scale(channel.scale);
        }
    }
    return arithmetic;
}

Kernel kernel_of(const Node& node, int height, int width) {
    const Attributes& options = node.attributes();
    Kernel kernel{
        height, width, options.stride_y, options.stride_x, options.dilation_y, options.dilation_x};
    const auto pad = [&](size_t axis, int stride, int span) {
        const int reach = (node.output().shape[axis] - 1) * stride + span;
        return std::max(reach - node.input().shape[axis], 0) / 2;
    };
    const bool is_stated = node.on_bare_integers();
    kernel.pad_top =
        is_stated ? node.op.integer.padding[0] : pad(1, kernel.stride_y, kernel.span_y());
    kernel.pad_left =
        is_stated ? node.op.integer.padding[2] : pad(2, kernel.stride_x, kernel.span_x());
    return kernel;
}

View read_unpadded(Builder& builder, const Node& node, int fill, Kernel& kernel) {
    const std::optional<Padding> padding = padding_of(builder, node.input_id());
    if (!padding || padding->fill != fill || padding->pads(0) || padding->pads(3)) {
        return builder.read(node.input_id());
    }
    kernel.pad_top += padding->before[1];
    kernel.pad_left += padding->before[2];
    return builder.read(padding->source);
}

void emit_grouped(Builder& builder, const Kernel& kernel, const View& input, const View& output,
                  const Arithmetic& arithmetic) {
    const Weights& weights = *arithmetic.weights;
    const int groups = input.shape.c / weights.inputs;
    const int group_outputs = weights.outputs / groups;
    const auto window_of_groups = [&](int first, int count) {
        Window window{TaskKind::Convolution, kernel, input, output};
        for (const auto& [view, depth] :
             {std::pair(&window.input, weights.inputs), {&window.output, group_outputs}}) {
            view->offset += int64_t{first} * depth * size_of(view->type);
            view->shape.c = count * depth;
        }
        return window;
    };
    // Small groups share a task: the lanes that their zeros take would be idle anyway.
    const auto cycles = [&](int count) {
        return divide_up(groups, count) * cycles_of(builder.dialect(), window_of_groups(0, count));
    };
    int together = 1;
    for (int count = 2; count <= std::min(groups, 128); ++count) {
        together = cycles(count) < cycles(together) ? count : together;
    }
    for (int first = 0; first < groups; first += together) {
        const int count = std::min(together, groups - first);
        const Window window = window_of_groups(first, count);
        Arithmetic part = arithmetic;
        part.weights =
            std::make_shared<const Weights>(joined_groups(weights, group_outputs, first, count));
        const auto channels = arithmetic.channels.begin() + int64_t{first} * group_outputs;
        part.channels.assign(channels, channels + window.output.shape.c);
        emit_window(builder, TaskKind::Convolution, kernel, window.input, window.output,
                    std::move(part));
    }
}

} // namespace carina::ethos_u
