// UNIDIRECTIONAL_SEQUENCE_LSTM, unrolled over time. The four gates are one convolution on the
// input and one on the hidden state; all else is elementwise on 16-bit values.
#include "ethos_u/lowering/catalogue.hpp"
#include "ethos_u/lowering/constraints.hpp"
#include "ethos_u/lowering/reduction.hpp"
#include "ethos_u/lowering/scales.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::ethos_u {
namespace {

// Where the operands begin. Each group has the input, forget, cell and output gate, in that order.
constexpr size_t input_weights = 1, recurrent_weights = 5, biases = 12;
constexpr size_t hidden_state = 18, cell_state = 19, hidden_intermediate = 4;

constexpr int max_steps = 4096;
/// The largest difference from the reference kernel that is promised.
constexpr int stated_bound = 4;
/// The built-in curves take their argument in steps of 1 / (3 * 2^12).
constexpr int gate_fraction_bits = 12, curve_factor = 3;

int cell_exponent(const Node& node) {
    return static_cast<int>(std::lround(std::log2(scale_of(node.input(cell_state)))));
}

/// The gates in the order in which they are computed: those with a sigmoid come first.
std::vector<size_t> gates_of(const Node& node) {
    return node.has_input(input_weights) ? std::vector<size_t>{1, 3, 0, 2}
                                         : std::vector<size_t>{1, 3, 2};
}

/// The convolution that gives every gate's share of `source`, with that many fraction bits.
Arithmetic projection(const Node& node, const Tensor& source, size_t first, int fraction_bits) {
    const std::vector<int>& shape = node.input(first + 1).shape;
    const bool wide = source.type == DataType::Int16;
    Weights weights{0, 1, 1, shape.back()};
    Arithmetic arithmetic;
    arithmetic.input_zero_point = zero_point_of(source);
    arithmetic.wide_accumulator = wide;
    for (const size_t gate : gates_of(node)) {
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
            arithmetic.channels.push_back({offset, scale});
        }
    }
    weights.outputs = static_cast<int>(arithmetic.channels.size());
    arithmetic.weights = std::make_shared<Weights>(std::move(weights));
    return arithmetic;
}

class Unroller {
public:
    Unroller(Builder& builder, const Node& node, int batch)
        : builder_(builder), node_(node), units_{1, 1, batch, node.output().shape.back()},
          // One fraction bit less, because the reference does not saturate this share by itself.
          recurrent_(projection(node, node.input(hidden_state), recurrent_weights,
                                gate_fraction_bits - 1)) {}

    [[nodiscard]] Shape4 units() const { return units_; }

    /// One step, from the input's share of the gates and the two states to the new states.
    void step(const View& driven, const View& hidden, const View& cell, const View& new_hidden,
              const View& new_cell) {
        const View fed_back = builder_.temporary(DataType::Int16, driven.shape);
        emit_window(builder_, TaskKind::Convolution, {}, hidden, fed_back, recurrent_);
        const int sigmoids = driven.shape.c / units_.c - 1;
        const View open = gates(driven, fed_back, 0, sigmoids, Curve::Sigmoid);
        const View candidate = gates(driven, fed_back, sigmoids, 1, Curve::Tanh);
        const View forget = part(open, 0, 1);
        const View admit = sigmoids == 3 ? part(open, 2, 1) : complement(forget);
        const View kept = product(forget, cell, 15);
        const View added = product(admit, candidate, 30 + cell_exponent(node_));
        emit_binary(builder_, TaskKind::Add, kept, added, new_cell, clipping());

        Arithmetic squash;
        squash.curve = Curve::Tanh;
        squash.output_scale =
            quantise_scale(std::ldexp(curve_factor, gate_fraction_bits + cell_exponent(node_)));
        const View squashed = builder_.temporary(DataType::Int16, units_);
        emit_unary(builder_, TaskKind::AveragePool, new_cell, squashed, squash);

        const Tensor& inner = node_.graph.tensors[node_.op.intermediates[hidden_intermediate]];
        Arithmetic show;
        show.output_zero_point = zero_point_of(inner);
        show.output_scale = quantise_scale(static_cast<float>(0x1p-30 / scale_of(inner)));
        emit_binary(builder_, TaskKind::Multiply, part(open, 1, 1), squashed, new_hidden, show);
    }

private:
    [[nodiscard]] View part(const View& all, int first, int count) const {
        return sub_view(all, {0, 0, 0, first * units_.c}, {1, 1, units_.w, count * units_.c});
    }

    View gates(const View& driven, const View& fed_back, int first, int count, Curve curve) {
        Arithmetic arithmetic;
        arithmetic.operand_scale = {curve_factor, 0};
        arithmetic.second_multiplier = 2 * curve_factor;
        arithmetic.curve = curve;
        if (curve == Curve::Sigmoid) { // The reference saturates the argument at -8 and 8.
            arithmetic.clamp_min = 11;
            arithmetic.clamp_max = 32757;
        }
        const View first_share = part(driven, first, count);
        const View result = builder_.temporary(DataType::Int16, first_share.shape);
        emit_binary(builder_, TaskKind::Add, first_share, part(fed_back, first, count), result,
                    arithmetic);
        return result;
    }

    View complement(const View& gate) {
        Arithmetic arithmetic;
        arithmetic.swapped = true;
        const View result = builder_.temporary(DataType::Int16, units_);
        emit_scalar(builder_, TaskKind::Subtract, gate, INT16_MAX, result, arithmetic);
        return result;
    }

    View product(const View& a, const View& b, int shift) {
        Arithmetic arithmetic;
        arithmetic.output_scale = {1U << 31, 31 + shift}; // Ties go away from zero.
        const View result = builder_.temporary(DataType::Int16, units_);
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
    Shape4 units_;
    Arithmetic recurrent_;
};

/// A sequence with time as its height and the batch as its width.
View by_time(const View& sequence, const Node& node) {
    return node.attributes().time_major ? sequence : transposed(sequence);
}

void lower(Builder& builder, const Node& node) {
    builder.approximate(stated_bound, "the gates use the hardware's sigmoid and tanh");
    const View input = by_time(builder.read(node.input_id()), node);
    const View output = by_time(builder.write(node.output_id()), node);
    const int steps = input.shape.h, batch = input.shape.w;
    Unroller unroller(builder, node, batch);
    const Shape4 units = unroller.units();
    const Arithmetic driving = projection(node, node.input(), input_weights, gate_fraction_bits);
    const int gates = driving.weights->outputs;
    // The input's weights are read once for a run of steps, if their shares take little room.
    const int64_t room = (node.input().size_bytes() + node.output().size_bytes()) / 4;
    const auto run = static_cast<int>(std::max<int64_t>(room / (int64_t{2} * batch * gates), 1));

    View hidden = builder.read(node.input_id(hidden_state), units);
    View cell = builder.read(node.input_id(cell_state), units);
    View driven;
    for (int step = 0; step < steps; ++step) {
        if (step % run == 0) {
            const int count = std::min(run, steps - step);
            driven = builder.temporary(DataType::Int16, {1, count, batch, gates});
            emit_window(builder, TaskKind::Convolution, {},
                        sub_view(input, {0, step, 0, 0}, {1, count, batch, input.shape.c}), driven,
                        driving);
        }
        const View new_hidden = sub_view(output, {0, step, 0, 0}, units);
        const View new_cell = step + 1 < steps ? builder.temporary(DataType::Int16, units)
                                               : builder.write(node.input_id(cell_state), units);
        unroller.step(sub_view(driven, {0, step % run, 0, 0}, {1, 1, batch, gates}), hidden, cell,
                      new_hidden, new_cell);
        hidden = new_hidden;
        cell = new_cell;
    }
    emit_copy(builder, hidden, builder.write(node.input_id(hidden_state), units));
}

Finding check_plain(const Node& node) {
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

Finding check_weights(const Node& node) {
    for (const size_t gate : gates_of(node)) {
        for (const size_t first : {input_weights, recurrent_weights, biases}) {
            const Tensor& tensor = node.input(first + gate);
            const bool fits = first == biases
                                  ? tensor.type == DataType::Int32 || tensor.type == DataType::Int64
                                  : tensor.type == DataType::Int8 && tensor.shape.size() == 2 &&
                                        tensor.quantisation.scales.size() == 1;
            if (!fits || !tensor.constant()) {
                return fmt::format("input {} is {}{} with {} scales", first + gate,
                                   tensor.constant() ? "" : "variable ", name_of(tensor.type),
                                   tensor.quantisation.scales.size());
            }
        }
    }
    return "";
}

Finding check_states(const Node& node) {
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
    const int exponent = cell_exponent(node);
    const bool power = std::abs(std::log2(scale_of(cell)) - static_cast<float>(exponent)) < 1e-3F;
    return cell.type == DataType::Int16 && power && exponent >= -15 && exponent <= -9
               ? ""
               : fmt::format("the cell is {} with scale {}", name_of(cell.type), scale_of(cell));
}

Finding check_length(const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    return shape.size() == 3 && shape[node.attributes().time_major ? 0 : 1] <= max_steps
               ? ""
               : "the input is " + shape_text(shape);
}

} // namespace

void add_lstm(Catalogue& all) {
    const std::string convert = "Convert the model with full integer quantisation";
    all.push_back(
        {.operators = "UNIDIRECTIONAL_SEQUENCE_LSTM",
         .kinds = {OperatorKind::Lstm},
         .method = "Unrolled: two convolutions and seven elementwise jobs a step. The states stay "
                   "in the arena from one inference to the next.",
         .deviation = fmt::format(
             "The hardware's sigmoid and tanh are up to 12/32768 from the reference kernel's, "
             "which "
             "moves an 8-bit output by up to {} steps. The bound is measured, not proven: a "
             "network that amplifies its own state can exceed it.",
             stated_bound),
         .takes_variables = true,
         .constraints = {same_type({0, hidden_state}, {DataType::Int8}),
                         quantised({0, hidden_state, cell_state}),
                         {"It has tanh as its activation, and no peepholes, projection, layer "
                          "normalisation or diagonal weights",
                          "Use a plain LSTM, or unroll it when converting", check_plain},
                         {"The weights are int8 constants with one scale each, and the biases "
                          "constant integers",
                          convert, check_weights},
                         {"The states are variables, and the cell is int16 with a scale that is a "
                          "power of two from 2^-15 to 2^-9",
                          convert, check_states},
                         {"The input has 3 axes and at most 4096 steps",
                          "Feed the sequence in parts; the state carries over", check_length}},
         .lower = lower});
}

} // namespace carina::ethos_u
