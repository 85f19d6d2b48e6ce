// SELECT with a condition that is known while compiling, such as the causal mask of an attention.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

/// The mask without the leading axes along which it only repeats, as one for each head does.
std::pair<Shape4, std::vector<int64_t>> shortest_mask(const Tensor& tensor, Shape4 shape) {
    std::vector<int64_t> mask = tensor.integers();
    mask.resize(shape.elements());
    for (int* size : {&shape.n, &shape.h, &shape.w}) {
        const auto period = std::ssize(mask) / *size;
        if (!std::equal(mask.begin() + period, mask.end(), mask.begin())) {
            break;
        }
        mask.resize(period);
        *size = 1;
    }
    return {shape, mask};
}

/// A choice is capped at the type's lowest value where it is not wanted, and the larger one wins.
void lower(Builder& builder, const Node& node) {
    const BroadcastOperands operands = read_operands(builder, node, 3);
    const auto mask = shortest_mask(node.input(), operands.inputs[0].shape);
    const DataType type = node.output().type;
    const Bounds range = bounds_of(type);
    const auto cap = [&](size_t index, const View& result) {
        std::vector<int64_t> caps = mask.second;
        for (int64_t& each : caps) {
            each = (each != 0) == (index == 1) ? range.max : range.min;
        }
        emit_binary(builder, TaskKind::Minimum, operands.inputs[index],
                    builder.constant(type, mask.first, caps), result, {});
        return result;
    };
    const View output = builder.write(node.output_id(), operands.output);
    for (const size_t index : {1, 2}) {
        if (uniform_value(node.input(3 - index)) == range.min) {
            cap(index, output);
            return;
        }
    }
    const View first = cap(1, builder.temporary(type, output.shape));
    emit_binary(builder, TaskKind::Maximum, first, cap(2, builder.temporary(type, output.shape)),
                output, {});
}

} // namespace

void add_select(Rules& all) {
    Constraint condition = constant_input(0, "The condition");
    condition.remedy = "Choose in the firmware, or multiply by a mask that is an input. An "
                       "Ethos-U85 can select by itself";
    all.push_back(
        {.operators = "SELECT, SELECT_V2",
         .kinds = {OperatorKind::Opaque},
         .method = "Two minima with masks, and their maximum; one job if a choice is the type's "
                   "lowest value. Like the reference kernel, it copies stored values.",
         .applies = is_selection,
         .constraints = {condition,
                         input_type(0, "The condition", {DataType::Bool}),
                         same_type({1, 2}, quantised_types()),
                         broadcast_to_output(3),
                         {"The output has at most four axes", "Reshape the operands",
                          [](const Node& node) -> Breach {
                              return node.output().shape.size() <= 4
                                         ? ""
                                         : "it is " + shape_text(node.output().shape);
                          }}},
         .lower = lower,
         .since = 3});
}

} // namespace carina::ethos_u
