// TFLite's comparisons, logic and SELECT. No pass rewrites them, so a Graph knows them by their
// type alone. The chip's truth is -1 and TFLite's is 1, so a table follows each comparison.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/recipes/broadcasting.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u85/lowering/lowering.hpp"

namespace carina::ethos_u85 {
namespace {

using code::Elementwise;

struct Comparison {
    std::string_view type;
    Elementwise mode;
    bool swapped = false;
};

constexpr std::array comparisons{Comparison{"EQUAL", Elementwise::Equal},
                                 Comparison{"NOT_EQUAL", Elementwise::NotEqual},
                                 Comparison{"GREATER", Elementwise::Greater},
                                 Comparison{"GREATER_EQUAL", Elementwise::GreaterEqual},
                                 Comparison{"LESS", Elementwise::Greater, true},
                                 Comparison{"LESS_EQUAL", Elementwise::GreaterEqual, true}};

/// The reference kernel compares 8-bit values by their real ones, with this many bits of fraction.
constexpr int fraction_bits = 8;

View as_numbers(View view) {
    view.type = view.type == DataType::Bool ? DataType::Int8 : view.type;
    return view;
}

void lower_comparison(Builder& builder, const Node& node) {
    const Comparison& comparison = *std::ranges::find(comparisons, node.op.type, &Comparison::type);
    const auto [inputs, shape] = read_operands(builder, node, 2);
    const std::array<size_t, 2> order{comparison.swapped ? 1U : 0U, comparison.swapped ? 0U : 1U};
    Arithmetic arithmetic;
    std::array<Scaler, 2> scalers;
    for (size_t i = 0; i < 2 && is_8_bit(node.input().type); ++i) {
        const Tensor& tensor = node.input(order[i]);
        const Scale scale = quantise_scale(scale_of(tensor));
        scalers[i] = {
            {scale.multiplier, scale.shift - fraction_bits}, code::Rounding::Double, fraction_bits};
        (i == 0 ? arithmetic.input_zero_point : arithmetic.second_zero_point) =
            zero_point_of(tensor);
    }
    emit_comparison(builder, comparison.mode, as_numbers(inputs[order[0]]),
                    as_numbers(inputs[order[1]]),
                    as_numbers(builder.write(node.output_id(), shape)), arithmetic,
                    {.operand_scalers = scalers});
}

void lower_logic(Builder& builder, const Node& node) {
    const bool negates = node.op.type == "LOGICAL_NOT";
    const auto [inputs, shape] = read_operands(builder, node, negates ? 1 : 2);
    emit_elementwise(builder,
                     negates                         ? Elementwise::Xor
                     : node.op.type == "LOGICAL_AND" ? Elementwise::And
                                                     : Elementwise::Or,
                     as_numbers(inputs[0]),
                     negates ? builder.constant(DataType::Int8, {}, std::vector<int64_t>{1})
                             : as_numbers(inputs[1]),
                     as_numbers(builder.write(node.output_id(), shape)));
}

void lower_selection(Builder& builder, const Node& node) {
    const auto [inputs, shape] = read_operands(builder, node, 3);
    emit_selection(builder, as_numbers(inputs[0]), inputs[1], inputs[2],
                   builder.write(node.output_id(), shape));
}

void lower_cast(Builder& builder, const Node& node) {
    const View input = as_numbers(builder.read(node.input_id())),
               output = as_numbers(builder.write(node.output_id()));
    if (node.output().type == DataType::Bool) {
        emit_comparison(builder, Elementwise::NotEqual, input,
                        builder.constant(input.type, {}, std::vector<int64_t>{0}), output);
    } else {
        emit_scalar(builder, TaskKind::Add, input, 0, output, {});
    }
}

Breach check_compared(const Node& node) {
    const auto has_scale = [](const Tensor& tensor) {
        return tensor.quantisation.scales.size() == 1 && scale_of(tensor) > 0 &&
               scale_of(tensor) < 1;
    };
    if (node.input(0).type != node.input(1).type) {
        return "their types differ";
    }
    return !is_8_bit(node.input().type) || (has_scale(node.input(0)) && has_scale(node.input(1)))
               ? ""
               : "one has no such scale";
}

} // namespace

void emit_elementwise(Builder& builder, Elementwise mode, const View& a, const View& b,
                      const View& output, Arithmetic arithmetic, Variant variant) {
    variant.opcode = mode;
    // The shared passes take it for a maximum, which has the same geometry and which they leave
    // alone.
    emit_binary(builder, TaskKind::Maximum, a, b, output, varied(std::move(arithmetic), variant));
}

void emit_comparison(Builder& builder, Elementwise mode, const View& a, const View& b,
                     const View& output, Arithmetic arithmetic, const Variant& variant) {
    std::vector<uint8_t> truths(256);
    truths[-1 - INT8_MIN] = 1;
    arithmetic.table = Bytes(std::move(truths));
    emit_elementwise(builder, mode, a, b, output, std::move(arithmetic), variant);
}

void emit_selection(Builder& builder, const View& condition, View first, View second, View output) {
    first.type = second.type = output.type =
        size_of(output.type) == 1 ? DataType::Int8 : output.type;
    const View mask = builder.temporary(output.type, condition.shape);
    const View wanted = builder.temporary(output.type, output.shape),
               rest = builder.temporary(output.type, output.shape);
    emit_elementwise(builder, Elementwise::NotEqual, condition,
                     builder.constant(condition.type, {}, std::vector<int64_t>{0}), mask);
    emit_elementwise(builder, Elementwise::AndNot, second, mask, rest);
    emit_elementwise(builder, Elementwise::And, first, mask, wanted);
    emit_elementwise(builder, Elementwise::Or, wanted, rest, output);
}

void add_logic(Rules& all) {
    const std::vector types{DataType::Int8, DataType::UInt8, DataType::Int16, DataType::Int32,
                            DataType::Bool};
    const Rules own{
        {.operators = "CAST (from or to bool)",
         .kinds = {OperatorKind::Cast},
         .method = "One job.",
         .applies =
             [](const Node& node) {
                 return is_integer(node) && (node.input().type == DataType::Bool ||
                                             node.output().type == DataType::Bool);
             },
         .constraints = {input_type(0, "The input", types), output_type(types)},
         .lower = lower_cast,
         .only_moves = true},
        {.operators = "EQUAL, NOT_EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL",
         .kinds = {OperatorKind::Opaque},
         .method = "One elementwise job. Like the reference kernels, it compares 8-bit operands by "
                   "their real values, and wider ones as they are stored.",
         .applies =
             [](const Node& node) {
                 return std::ranges::count(comparisons, node.op.type, &Comparison::type) > 0;
             },
         .constraints = {input_type(0, "The first input", types),
                         output_type({DataType::Bool}),
                         {"The inputs have one type, and with 8 bits each has one scale below 1",
                          "Quantise the model again", check_compared},
                         broadcast_to_output(2)},
         .lower = lower_comparison},
        {.operators = "LOGICAL_AND, LOGICAL_OR, LOGICAL_NOT",
         .kinds = {OperatorKind::Opaque},
         .method = "One elementwise job.",
         .applies = [](const Node& node) { return node.op.type.starts_with("LOGICAL_"); },
         .constraints = {same_type({0, 1}, {DataType::Bool}), broadcast_to_output(2)},
         .lower = lower_logic,
         .only_moves = true},
        {.operators = "SELECT, SELECT_V2",
         .kinds = {OperatorKind::Opaque},
         .method = "A mask, and three bitwise operations with it. Like the reference kernel, it "
                   "copies stored values.",
         .applies = is_selection,
         .constraints = {input_type(0, "The condition", {DataType::Bool}), same_type({1, 2}, types),
                         broadcast_to_output(3)},
         .lower = lower_selection}};
    std::erase_if(all, [](const Rule& rule) { return rule.applies == is_selection; });
    all.insert(first_for(all, OperatorKind::Cast), own.begin(), own.end());
}

} // namespace carina::ethos_u85
