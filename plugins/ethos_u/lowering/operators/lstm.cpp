// UNIDIRECTIONAL_SEQUENCE_LSTM, unrolled over time. A gate is a convolution on the input plus one
// on the hidden state; all else is elementwise on 16-bit values. The input and forget gates are
// made together. All four at once would save jobs, but double the SRAM that a step needs.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/layers.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::ethos_u {
namespace {

// Where the operands begin. Each group has the input, forget, cell and output gate, in that order.
constexpr size_t input_weights = 1, recurrent_weights = 5, biases = 12;
constexpr size_t input_gate = 0, forget_gate = 1, cell_gate = 2, output_gate = 3;
constexpr size_t hidden_state = 18, cell_state = 19, hidden_intermediate = 4;

constexpr int max_steps = 4096;
/// Where SRAM allows, the input's weights are read once for this many steps.
constexpr int steps_ahead = 32;
/// Twice the largest difference from the reference kernel that has been seen.
constexpr int stated_bound = 8;
/// The built-in curves take their argument in steps of 1 / (3 * 2^12).
constexpr int gate_fraction_bits = 12, curve_factor = 3;

int cell_exponent(const Node& node) {
    return power_of_two(scale_of(node.input(cell_state))).value();
}

/// The convolution that gives these gates' shares of `source`, with that many fraction bits.
Arithmetic projection(const Node& node, const std::vector<size_t>& gates, const Tensor& source,
                      size_t first, int fraction_bits) {
    const std::vector<int>& shape = node.input(first + forget_gate).shape;
    Weights weights{0, 1, 1, shape.back()};
    Arithmetic arithmetic;
    arithmetic.input_zero_point = zero_point_of(source);
    const bool wide = source.type == DataType::Int16;
    arithmetic.wide_accumulator = wide;
    arithmetic.rounding = wide ? Rounding::Natural : Rounding::Double;
    for (const size_t gate : gates) {
        const Tensor& matrix = node.input(first + gate);
        for (const int64_t weight : matrix.integers()) {
            weights.values.push_back(static_cast<int16_t>(weight));
        }
        const Scale scale =
            quantise_scale(std::ldexp(scale_of(matrix) * scale_of(source), fraction_bits));
        const std::vector<int64_t> offsets = first == input_weights
                                                 ? node.input(biases + gate).integers()
                                                 : std::vector<int64_t>(shape[0]);
        for (const int64_t offset : offsets) {
            arithmetic.channels.push_back({offset, wide ? narrowed_scale(scale) : scale});
        }
    }
    weights.outputs = static_cast<int>(arithmetic.channels.size());
    arithmetic.weights = std::make_shared<Weights>(std::move(weights));
    return arithmetic;
}

/// Gates that are made together, side by side.
struct Gates {
    Gates(const Node& node, const std::vector<size_t>& gates)
        : driven(projection(node, gates, node.input(), input_weights, gate_fraction_bits)),
          // One fraction bit less, because the reference does not saturate this share by itself.
          fed_back(projection(node, gates, node.input(hidden_state), recurrent_weights,
                              gate_fraction_bits - 1)) {
        join.operand_scale = {curve_factor, 0};
        join.second_multiplier = 2 * curve_factor;
        join.curve = gates[0] == cell_gate ? Curve::Tanh : Curve::Sigmoid;
        if (join.curve == Curve::Sigmoid) { // The reference saturates the argument at -8 and 8.
            join.clamp_min = 11;
            join.clamp_max = 32757;
        }
    }

    Arithmetic driven, fed_back, join;
    View shares; ///< The input's, for the current run of steps.
};

class Unroller {
public:
    Unroller(Builder& builder, const Node& node, const View& input, const View& cell)
        : builder_(builder), node_(node), input_(input), cell_(cell),
          run_(input.shape.h == 1 || builder.lean() ? 1 : steps_ahead),
          forget_and_input_(node, node.has_input(input_weights)
                                      ? std::vector{forget_gate, input_gate}
                                      : std::vector{forget_gate}),
          candidate_(node, {cell_gate}), output_(node, {output_gate}) {}

    void step(int time, const View& hidden, const View& new_hidden) {
        const View both = emit(forget_and_input_, time, hidden);
        const View forget = sub_view(both, {0, 0, 0, 0}, cell_.shape);
        const View admit = both.shape == cell_.shape
                               ? complement(forget)
                               : sub_view(both, {0, 0, 0, cell_.shape.c}, cell_.shape);
        const View added =
            product(emit(candidate_, time, hidden), admit, 30 + cell_exponent(node_));
        emit_binary(builder_, TaskKind::Add, product(forget, cell_, 15), added, cell_, clipping());

        const View open = emit(output_, time, hidden);
        Arithmetic squash;
        squash.curve = Curve::Tanh;
        squash.output_scale =
            quantise_scale(std::ldexp(curve_factor, gate_fraction_bits + cell_exponent(node_)));
        const View squashed = builder_.temporary(DataType::Int16, cell_.shape);
        emit_unary(builder_, TaskKind::AveragePool, cell_, squashed, squash);

        const Tensor& inner = node_.graph.tensors[node_.op.intermediates[hidden_intermediate]];
        Arithmetic show;
        show.output_zero_point = zero_point_of(inner);
        show.output_scale = quantise_scale(static_cast<float>(0x1p-30 / scale_of(inner)));
        emit_binary(builder_, TaskKind::Multiply, open, squashed, new_hidden, show);
    }

private:
    View emit(Gates& gates, int time, const View& hidden) {
        const Shape4 shape{1, 1, cell_.shape.w, gates.driven.weights->outputs};
        if (time % run_ == 0) {
            const int count = std::min(run_, input_.shape.h - time);
            gates.shares = builder_.temporary(DataType::Int16, {1, count, shape.w, shape.c});
            emit_window(builder_, TaskKind::Convolution, {},
                        sub_view(input_, {0, time, 0, 0}, {1, count, shape.w, input_.shape.c}),
                        gates.shares, gates.driven);
        }
        const View driven = sub_view(gates.shares, {0, time % run_, 0, 0}, shape);
        const View fed_back = builder_.temporary(DataType::Int16, shape);
        const View result = builder_.temporary(DataType::Int16, shape);
        emit_window(builder_, TaskKind::Convolution, {}, hidden, fed_back, gates.fed_back);
        emit_binary(builder_, TaskKind::Add, driven, fed_back, result, gates.join);
        return result;
    }

    View complement(const View& gate) {
        Arithmetic arithmetic;
        arithmetic.swapped = true;
        const View result = builder_.temporary(DataType::Int16, cell_.shape);
        emit_scalar(builder_, TaskKind::Subtract, gate, INT16_MAX, result, arithmetic);
        return result;
    }

    View product(const View& a, const View& b, int shift) {
        Arithmetic arithmetic;
        arithmetic.output_scale = {1U << 31, 31 + shift}; // Ties go away from zero.
        const View result = builder_.temporary(DataType::Int16, cell_.shape);
        emit_binary(builder_, TaskKind::Multiply, a, b, result, arithmetic);
        return result;
    }

    [[nodiscard]] Arithmetic clipping() const {
        const float steps = node_.attributes().cell_clip / scale_of(node_.input(cell_state));
        Arithmetic arithmetic;
        if (steps >= 1) {
            arithmetic.clamp_max = static_cast<int>(std::min<float>(steps, INT16_MAX));
            arithmetic.clamp_min = -arithmetic.clamp_max;
        }
        return arithmetic;
    }

    Builder& builder_;
    const Node& node_;
    View input_;
    View cell_; ///< The state itself, which each step rewrites.
    int run_;
    Gates forget_and_input_, candidate_, output_;
};

/// A sequence with time as its height and the batch as its width.
View by_time(const View& sequence, const Node& node) {
    return node.attributes().time_major ? sequence : transposed(sequence);
}

void lower(Builder& builder, const Node& node) {
    builder.approximate(stated_bound * (node.input().type == DataType::Int16 ? 256 : 1),
                        "the gates use the hardware's sigmoid and tanh");
    const View input = by_time(builder.read(node.input_id()), node);
    const View output = by_time(builder.write(node.output_id()), node);
    const Shape4 units{1, 1, output.shape.w, output.shape.c};
    Unroller unroller(builder, node, input, builder.write(node.input_id(cell_state), units));
    const View state = builder.write(node.input_id(hidden_state), units);
    View hidden = state;
    for (int step = 0; step < input.shape.h; ++step) {
        const View new_hidden = sub_view(output, {0, step, 0, 0}, units);
        unroller.step(step, hidden, new_hidden);
        hidden = new_hidden;
    }
    emit_copy(builder, hidden, state);
}

Breach check_plain(const Node& node) {
    constexpr std::pair<size_t, const char*> extras[] = {
        {10, "peepholes"}, {11, "peepholes"}, {16, "a projection"}, {21, "layer normalisation"}};
    for (const auto& [input, name] : extras) {
        if (node.has_input(input)) {
            return fmt::format("it has {}", name);
        }
    }
    if (node.attributes().diagonal_recurrence) {
        return "its recurrent weights are diagonal";
    }
    return node.attributes().activation == Activation::Tanh ? "" : "its activation is not tanh";
}

bool is_bias(const Tensor& tensor) {
    return (tensor.type == DataType::Int32 || tensor.type == DataType::Int64) &&
           std::ranges::all_of(tensor.integers(), fits_bias);
}

bool is_matrix(const Tensor& tensor, int units) {
    return tensor.type == DataType::Int8 && tensor.shape.size() == 2 && tensor.shape[0] == units &&
           tensor.quantisation.scales.size() == 1;
}

Breach check_weights(const Node& node) {
    for (size_t gate = node.has_input(input_weights) ? input_gate : forget_gate;
         gate <= output_gate; ++gate) {
        for (const size_t first : {input_weights, recurrent_weights, biases}) {
            const Tensor& tensor = node.input(first + gate);
            const bool fits =
                first == biases ? is_bias(tensor) : is_matrix(tensor, node.output().shape.back());
            if (!fits || !tensor.constant()) {
                return fmt::format("input {} is {}{}, {}, with {} scales", first + gate,
                                   tensor.constant() ? "" : "variable ", name_of(tensor.type),
                                   shape_text(tensor.shape), tensor.quantisation.scales.size());
            }
        }
    }
    return "";
}

Breach check_states(const Node& node) {
    const Tensor& cell = node.input(cell_state);
    if (!cell.variable || !node.input(hidden_state).variable) {
        return "a state is not a variable";
    }
    const auto& inner = node.op.intermediates;
    if (inner.size() != hidden_intermediate + 1 || inner.back() == no_tensor ||
        !(scale_of(node.graph.tensors[inner.back()]) > 0) ||
        std::abs(zero_point_of(node.graph.tensors[inner.back()])) > 128) {
        return "the hidden state's intermediate tensor has no usable quantisation";
    }
    const int exponent = power_of_two(scale_of(cell)).value_or(0);
    return cell.type == DataType::Int16 && exponent >= -15 && exponent <= -9
               ? ""
               : fmt::format("the cell is {} with scale {}", name_of(cell.type), scale_of(cell));
}

Breach check_length(const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    return shape.size() == 3 && shape[node.attributes().time_major ? 0 : 1] <= max_steps
               ? ""
               : "the input is " + shape_text(shape);
}

} // namespace

void add_lstm(Rules& all) {
    const std::string convert = "Convert the model with full integer quantisation";
    all.push_back(
        {.operators = "UNIDIRECTIONAL_SEQUENCE_LSTM",
         .kinds = {OperatorKind::Lstm},
         .method = "Unrolled: at most 14 jobs a step. The states stay "
                   "in the arena from one inference to the next.",
         .deviation = fmt::format(
             "The hardware's sigmoid and tanh are up to 12/32768 from the reference kernel's. "
             "That moves an int8 output by up to {} steps, and an int16 one by the same share of "
             "its range. The bound is measured, not proven: a network that amplifies its own "
             "state can exceed it.",
             stated_bound),
         .takes_variables = true,
         .constraints = {same_type({0, hidden_state}, {DataType::Int8, DataType::Int16}),
                         quantised({0, hidden_state, cell_state}),
                         {"It has tanh as its activation, and no peepholes, projection, layer "
                          "normalisation or diagonal weights",
                          "Use a plain LSTM, or unroll it when converting", check_plain},
                         {"The weights are int8 constants with one scale each, and the biases "
                          "constants of up to 40 bits",
                          convert, check_weights},
                         {"The states are variables, and the cell is int16 with a scale that is a "
                          "power of two from 2^-15 to 2^-9",
                          convert, check_states},
                         {"The input has 3 axes and at most 4096 steps",
                          "Feed the sequence in parts; the state carries over", check_length}},
         .lower = lower});
}

} // namespace carina::ethos_u
