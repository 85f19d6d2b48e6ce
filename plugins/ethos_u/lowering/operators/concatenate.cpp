#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/movement.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <cmath>

namespace carina::ethos_u {
namespace {

/// The reference rescales the parts of a uint8 concatenation in float32.
Bytes rescaling_table(const Tensor& part, const Tensor& output) {
    const float ratio = scale_of(part) * (1 / scale_of(output));
    const float offset = static_cast<float>(-zero_point_of(part)) * ratio;
    const Bounds range = bounds_of(part.type);
    std::vector<int64_t> results;
    for (int stored = range.min; stored <= range.max; ++stored) {
        const double steps = std::round(static_cast<float>(stored) * ratio + offset);
        results.push_back(saturate(steps + zero_point_of(output), output.type));
    }
    return pack_integers(output.type, results);
}

/// Input `index` as the reference stores it in the result: only 8-bit parts are rescaled.
Strided rescaled_part(Builder& builder, const Node& node, size_t index) {
    const Tensor& part = node.input(index);
    const Tensor& output = node.output();
    const bool differs = !part.quantisation.scales.empty() && !output.quantisation.scales.empty() &&
                         !same_quantisation(part, output);
    if (differs && part.type == DataType::Int16) {
        builder.note_correction("the int16 parts of a CONCATENATION are no longer rescaled");
    }
    if (!differs || !is_8_bit(part.type)) {
        return builder.value(node.input_id(index));
    }
    const View input = builder.read(node.input_id(index));
    const View rescaled = builder.temporary(part.type, input.shape);
    emit_function(builder, input, rescaled, rescaling_table(part, output));
    return strided_of(rescaled);
}

void lower_join(Builder& builder, const Node& node) {
    if (node.op.inputs.size() == 1) {
        builder.define(node.output_id(), rescaled_part(builder, node, 0));
        return;
    }
    const Tensor& output = node.output();
    const size_t axis = axis_within(node.attributes().axis, output.shape.size());
    const Strided whole = builder.write_value(node.output_id(), output.shape);
    int first = 0;
    for (size_t i = 0; i < node.op.inputs.size(); ++i) {
        const int count = node.op.kind == OperatorKind::Pack ? 1 : node.input(i).shape[axis];
        if (count > 0) {
            emit_move(builder, rescaled_part(builder, node, i), sliced(whole, axis, first, count));
        }
        first += count;
    }
}

} // namespace

void add_concatenate(Rules& all) {
    all.push_back(movement(
        "CONCATENATION, PACK", {OperatorKind::Concatenate, OperatorKind::Pack},
        "The producers write straight into the result where they can; other parts are copied. An "
        "8-bit part with another scale is rescaled. A wider one is not, as in the reference "
        "kernel.",
        {inputs_alike(),
         {"There is no fused activation", "Make the activation an operator of its own",
          [](const Node& node) -> Breach {
              return node.attributes().activation == Activation::None ? "" : "there is one";
          }}},
        lower_join));
}

} // namespace carina::ethos_u
