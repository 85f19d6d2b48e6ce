// What the layers with constant weights share: constraints, scales, and their place on the input.
#pragma once

#include "ethos_u/lowering/building/tasks.hpp"

namespace carina::ethos_u {

/// The positions of a layer's inputs. Its weights are input 1.
struct LayerInputs {
    size_t data = 0, bias = 2;
    bool depthwise = false; ///< The weights' last axis, not their first, is the output channel.
};

/// A channel's record has 40 bits for its bias.
constexpr bool fits_bias(int64_t bias) {
    return bias >= -(int64_t{1} << 39) && bias < int64_t{1} << 39;
}

std::vector<Constraint> layer_constraints(LayerInputs inputs);
/// The Rule for such a layer on bare integers.
Rule integer_layer(std::string operators, OperatorKind kind, std::string method,
                   void (*lower)(Builder&, const Node&));
/// For `Rule::undefined`.
std::function<Breach(const Node&)> sum_overflow(LayerInputs inputs);
/// As [output][y][x][input], less their zero points.
Weights weights_of(const Node& node, LayerInputs inputs);
/// All but the weights: zero points, clamp, rounding, and each channel's bias and scale.
Arithmetic layer_arithmetic(const Node& node, LayerInputs inputs);

/// The kernel of that size with the operator's strides, dilations and padding.
Kernel kernel_of(const Node& node, int height, int width);
/// Reads input 0 for `kernel`. If a PAD put a border of `fill` around it, this reads what was
/// padded, and adds the border to the kernel's padding.
View read_unpadded(Builder& builder, const Node& node, int fill, Kernel& kernel);

/// A convolution in which each group of output channels sees only its own group of inputs.
void emit_grouped(Builder& builder, const Kernel& kernel, const View& input, const View& output,
                  const Arithmetic& arithmetic);

} // namespace carina::ethos_u
