// Works out, in one sweep, every operator whose result is known before the run: the shape
// arithmetic that Keras leaves, constants that are only rearranged or requantised, and products
// with zero. Shapes that waited for those values are settled on the way.
#include "integers/integers.hpp"
#include "passes.hpp"
#include "walk.hpp"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace carina::passes {
namespace {

using Kind = OperatorKind;
using Values = std::optional<Integers>;

/// A result may be this large, or as large as its inputs. Beyond that it is not worth the flash.
constexpr int64_t small_bytes = int64_t{16} << 10;
/// Limits on the elements of one result and of all together, which bound time and memory.
constexpr int64_t max_elements = int64_t{8} << 20, max_total_elements = int64_t{32} << 20;

bool is_index(const Tensor& tensor) {
    return (tensor.type == DataType::Int32 || tensor.type == DataType::Int64) &&
           tensor.quantisation.scales.empty();
}

bool is_quantised(const Tensor& tensor) {
    return tensor.type <= DataType::Int16 && tensor.quantisation.scales.size() == 1;
}

/// The operands are within 32 bits, so nothing overflows.
std::optional<int64_t> combine(Kind kind, int64_t a, int64_t b) {
    const auto floored = [&] { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); };
    switch (kind) {
    case Kind::Add:
    case Kind::Sum: return a + b;
    case Kind::Subtract: return a - b;
    case Kind::Multiply:
    case Kind::ReduceProduct: return a * b;
    case Kind::Minimum:
    case Kind::ReduceMin: return std::min(a, b);
    case Kind::Maximum:
    case Kind::ReduceMax: return std::max(a, b);
    case Kind::Divide: return b == 0 ? std::nullopt : std::optional(a / b);
    case Kind::FloorDivide: return b == 0 ? std::nullopt : std::optional(floored());
    case Kind::FloorModulo: return b == 0 ? std::nullopt : std::optional(a - b * floored());
    default: return std::nullopt;
    }
}

bool fits_word(int64_t value) {
    return value >= INT32_MIN && value <= INT32_MAX;
}

Values reduced(Kind kind, const Integers& values) {
    Integers result{values[0]};
    for (size_t i = 1; i < values.size(); ++i) {
        const auto next = combine(kind, result[0], values[i]);
        if (!next || !fits_word(*next)) {
            return std::nullopt;
        }
        result[0] = *next;
    }
    return result;
}

Values combined(const Graph& graph, const Operator& op, const Integers& a, const Integers& b) {
    const Shape& shape = graph.tensors[op.outputs[0]].shape;
    Integers result = indices_of(broadcast_walk(graph.tensors[op.inputs[0]].shape, shape));
    const Integers right = indices_of(broadcast_walk(graph.tensors[op.inputs[1]].shape, shape));
    for (size_t i = 0; i < result.size(); ++i) {
        const auto value = combine(op.kind, a[result[i]], b[right[i]]);
        if (!value) {
            return std::nullopt;
        }
        result[i] = *value;
    }
    return result;
}

/// Arithmetic on indices and sizes.
Values index_arithmetic(const Graph& graph, const Operator& op) {
    const Tensor &input = graph.tensors[op.inputs[0]], &output = graph.tensors[op.outputs[0]];
    if (op.kind == Kind::Shape || op.kind == Kind::Rank) {
        return op.kind == Kind::Shape ? Integers(input.shape.begin(), input.shape.end())
                                      : Integers{std::ssize(input.shape)};
    }
    std::vector<Integers> operands;
    for (size_t i = 0; i < op.inputs.size(); ++i) {
        const Values values = constant_input(graph, op, i);
        if (!values || values->empty() || !is_index(graph.tensors[op.inputs[i]]) ||
            !std::ranges::all_of(*values, fits_word)) {
            return std::nullopt;
        }
        operands.push_back(*values);
    }
    if (op.kind == Kind::Cast) {
        return operands[0];
    }
    if (op.kind == Kind::Range) {
        return indices_of({operands[0][0], {{output.elements(), operands[2][0]}}});
    }
    if (op.kind >= Kind::Sum && op.kind <= Kind::ReduceProduct && output.elements() == 1) {
        return reduced(op.kind, operands[0]);
    }
    const bool binary = op.kind >= Kind::Add && op.kind <= Kind::Maximum && op.kind != Kind::AddN;
    return binary && op.attributes.activation == Activation::None
               ? combined(graph, op, operands[0], operands[1])
               : std::nullopt;
}

/// As the reference kernel does it.
Values requantised(const Tensor& input, const Tensor& output) {
    int exponent = 0;
    const double ratio = double{input.quantisation.scales[0]} / output.quantisation.scales[0];
    int64_t multiplier = std::llround(std::ldexp(std::frexp(ratio, &exponent), 31));
    if (multiplier > INT32_MAX) {
        multiplier /= 2;
        ++exponent;
    }
    if (exponent < -31 || exponent > 14) {
        return std::nullopt;
    }
    const int64_t span = int64_t{1} << (8 * size_of(output.type));
    const int64_t least = output.type == DataType::UInt8 ? 0 : -span / 2;
    Integers values = input.integers();
    for (int64_t& value : values) {
        const auto raised = static_cast<int32_t>((value - input.quantisation.zero_points[0]) *
                                                 (1 << std::max(exponent, 0)));
        const int32_t scaled = gemmlowp::RoundingDivideByPOT(
            gemmlowp::SaturatingRoundingDoublingHighMul(raised, static_cast<int32_t>(multiplier)),
            std::max(-exponent, 0));
        value = std::clamp(scaled + output.quantisation.zero_points[0], least, least + span - 1);
    }
    return values;
}

/// Whether the operator multiplies by a constant of zeros, and adds nothing.
bool gives_zero(const Graph& graph, const Operator& op) {
    const auto zero = [&](size_t index) {
        const Tensor& tensor = graph.tensors[op.inputs[index]];
        return tensor.constant() && is_quantised(tensor) &&
               std::ranges::all_of(tensor.integers(), [&](int64_t value) {
                   return value == tensor.quantisation.zero_points[0];
               });
    };
    if (op.kind == Kind::FullyConnected) {
        return (op.inputs.size() < 3 || op.inputs[2] == no_tensor) && zero(0);
    }
    return op.kind == Kind::Multiply && (zero(0) || zero(1));
}

Bytes joined(const Graph& graph, const Operator& op) {
    const Tensor& output = graph.tensors[op.outputs[0]];
    const auto axis = static_cast<std::ptrdiff_t>(axis_of(op.attributes.axis, output.shape.size()));
    const size_t outer = std::accumulate(output.shape.begin(), output.shape.begin() + axis,
                                         size_t{1}, std::multiplies());
    std::vector<uint8_t> bytes;
    for (size_t i = 0; i < outer; ++i) {
        for (const TensorId id : op.inputs) {
            const Tensor& part = graph.tensors[id];
            if (part.type != output.type || part.quantisation != output.quantisation ||
                (!part.constant() && part.elements() != 0)) {
                return {};
            }
            const auto run =
                part.data.span().subspan(i * (part.data.size() / outer), part.data.size() / outer);
            bytes.insert(bytes.end(), run.begin(), run.end());
        }
    }
    return op.attributes.activation == Activation::None ? Bytes(std::move(bytes)) : Bytes();
}

Bytes rearranged(const Graph& graph, const Operator& op, size_t index, const Tensor& input) {
    if (is_reshape(op)) {
        return input.data;
    }
    if (const Values chosen = op.kind == Kind::Gather ? constant_input(graph, op, 1) : Values()) {
        const size_t axis = axis_of(op.attributes.axis, input.shape.size());
        return pick(input, indices_along(input.shape, axis, *chosen));
    }
    const auto walk = follow(graph, op, index, dense_walk(input.elements()));
    return walk ? pick(input, indices_of(*walk)) : Bytes();
}

/// Of a pointwise operator on bare integers, if all its inputs are constants.
Values computed(const Graph& graph, const Operator& op) {
    if (!std::ranges::all_of(op.inputs,
                             [&](TensorId id) { return graph.tensors[id].constant(); })) {
        return std::nullopt;
    }
    const Tensor& output = graph.tensors[op.outputs[0]];
    std::vector<std::array<int64_t, 3>> operands(output.elements());
    for (size_t k = 0; k < integers::operand_count(op.kind); ++k) {
        const Tensor& input = graph.tensors[op.inputs[k]];
        const Integers stored = input.integers(),
                       places = indices_of(broadcast_walk(input.shape, output.shape));
        for (size_t i = 0; i < places.size(); ++i) {
            operands[i][k] = stored[places[i]];
        }
    }
    const integers::Function function = integers::function_of(graph, op);
    const size_t depth = output.shape.empty() ? 1 : output.shape.back();
    Integers values;
    for (size_t i = 0; i < operands.size(); ++i) {
        values.push_back(function(operands[i], i % depth));
    }
    return values;
}

/// Output `index`; empty if it is not known.
Bytes evaluate(const Graph& graph, const Operator& op, size_t index) {
    const Tensor &input = graph.tensors[op.inputs[0]], &output = graph.tensors[op.outputs[index]];
    if (const auto moved = moved_input(graph, op)) {
        const Tensor& source = graph.tensors[op.inputs[*moved]];
        return source.constant() ? rearranged(graph, op, index, source) : Bytes();
    }
    if (op.kind == Kind::Concatenate || op.kind == Kind::Pack) {
        return joined(graph, op);
    }
    if ((op.kind == Kind::Fill || op.kind == Kind::BroadcastTo) && output_shapes(graph, op)) {
        const Tensor& value = graph.tensors[op.inputs[op.kind == Kind::Fill ? 1 : 0]];
        const Shape shape = value.elements() == 1 ? Shape() : value.shape;
        return value.constant() && value.type == output.type
                   ? pick(value, indices_of(broadcast_walk(shape, output.shape)))
                   : Bytes();
    }
    if (op.kind == Kind::ZerosLike) {
        return Bytes(std::vector<uint8_t>(output.size_bytes()));
    }
    Values values;
    if (integers::is_integer_kind(op.kind)) {
        values = integers::is_pointwise(op.kind) ? computed(graph, op) : std::nullopt;
    } else if (is_index(output)) {
        values = index_arithmetic(graph, op);
    } else if (is_quantised(output) && gives_zero(graph, op)) {
        values = Integers(output.elements(), output.quantisation.zero_points[0]);
    } else if (op.kind == Kind::Quantise && input.constant() && is_quantised(input) &&
               is_quantised(output)) {
        values = requantised(input, output);
    }
    return values ? pack(output.type, *values) : Bytes();
}

bool worth_folding(const Graph& graph, const Operator& op, const Uses& uses) {
    int64_t room = small_bytes;
    for (const TensorId id : op.inputs) {
        room += id == no_tensor ? 0 : static_cast<int64_t>(graph.tensors[id].data.size());
    }
    return std::ranges::all_of(op.outputs, [&](TensorId id) {
        const Tensor& output = graph.tensors[id];
        room -= output.size_bytes();
        return uses.at_edge[id] == 0 && room >= 0 && output.elements() > 0 &&
               output.elements() <= max_elements;
    });
}

} // namespace

void fold_constants(Graph& graph, int edition) {
    remove_dead_operators(graph);
    const Uses uses(graph);
    int64_t folded_elements = 0;
    IdVector<OperatorId, Operator> kept;
    for (Operator& op : graph.operators) {
        settle_shapes(graph, op);
        // TFLite Micro goes by the output's own shape, whatever this operand says.
        if (edition >= 3 && op.kind == Kind::TransposedConvolution && is_plain(graph, op) &&
            !graph.tensors[op.inputs[0]].constant()) {
            const Shape shape = graph.tensors[op.outputs[0]].shape;
            op.inputs[0] = add_integers(graph, {shape.begin(), shape.end()});
        }
        std::vector<Bytes> results;
        if (is_plain(graph, op) && worth_folding(graph, op, uses) &&
            folded_elements < max_total_elements) {
            // The file's shapes were checked without the values that are now known.
            const auto shapes = output_shapes(graph, op);
            for (size_t i = 0; shapes && i < op.outputs.size() && results.size() == i; ++i) {
                const Tensor& output = graph.tensors[op.outputs[i]];
                const bool agrees = output.shape == (*shapes)[i] || op.kind == Kind::FullyConnected;
                if (Bytes data = agrees ? evaluate(graph, op, i) : Bytes(); !data.empty()) {
                    folded_elements += output.elements();
                    results.push_back(std::move(data));
                }
            }
        }
        if (results.empty() || results.size() < op.outputs.size()) {
            kept.push_back(std::move(op));
            continue;
        }
        for (size_t i = 0; i < results.size(); ++i) {
            graph.tensors[op.outputs[i]].data = results[i];
        }
    }
    graph.operators = std::move(kept);
    remove_dead_operators(graph);
}

} // namespace carina::passes
