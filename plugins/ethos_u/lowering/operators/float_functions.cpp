// Float operators never run on the NPU, but a table can hold their results.
#include "ethos_u/lowering/numbers/real_functions.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <cmath>

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;

Evaluator evaluator_of(const Node& node) {
    const Tensor& input = node.input();
    const Tensor& output = node.output();
    switch (node.op.kind) {
    case Kind::Dequantise:
        return [&input](double stored, double) {
            return static_cast<float>(scale_of(input) * (stored - zero_point_of(input)));
        };
    case Kind::Quantise:
        return [&output](double real, double) {
            const float steps = std::round(static_cast<float>(real) / scale_of(output));
            return saturate(double{steps} + zero_point_of(output), output.type);
        };
    case Kind::Cast:
        return [&output](double value, double) -> double {
            return is_8_bit(output.type) ? saturate(std::trunc(value), output.type)
                                         : static_cast<float>(value);
        };
    default:
        return [&op = node.op](double a, double b) {
            return real_result(op, static_cast<float>(a), static_cast<float>(b));
        };
    }
}

Breach check_narrow(const Node& node) {
    return node.input().type == DataType::Int16 || node.output().type == DataType::Int16
               ? "one is int16"
               : "";
}

Breach check_types(const Node& node) {
    const Kind kind = node.op.kind;
    const bool enters = kind == Kind::Dequantise || kind == Kind::Cast;
    const bool leaves = kind == Kind::Quantise || kind == Kind::Cast;
    const auto check = [&](const char* role, const Tensor& tensor, bool is_end) {
        const bool is_wide = tensor.type == DataType::Int16 && kind != Kind::Cast;
        const bool fits =
            tensor.type == DataType::Float32 || (is_end && (is_8_bit(tensor.type) || is_wide));
        if (!fits) {
            return role + std::string(name_of(tensor.type));
        }
        return tensor.quantisation.scales.size() > 1 ? role + std::string("quantised per axis")
                                                     : "";
    };
    for (size_t i = 0; i < node.op.inputs.size(); ++i) {
        if (Breach found = check("an input is ", node.input(i), enters); !found.empty()) {
            return found;
        }
    }
    return check("the output is ", node.output(), leaves);
}

} // namespace

void add_float_functions(Rules& all) {
    std::vector<Kind> kinds = real_kinds();
    kinds.insert(kinds.end(), {Kind::Dequantise, Kind::Quantise, Kind::Cast});
    all.push_back(
        {.operators = "Floats between DEQUANTIZE and QUANTIZE",
         .kinds = std::move(kinds),
         .method =
             "A chain from a DEQUANTIZE or CAST of 8 bits to a QUANTIZE or CAST to 8 bits is one "
             "table. It may hold ABS, ADD, CEIL, COS, DIV, ELU, EXP, FLOOR, FLOOR_DIV, GELU, "
             "HARD_SWISH, LEAKY_RELU, LOG, LOGISTIC, MAXIMUM, MINIMUM, MUL, NEG, POW, PRELU, "
             "the RELUs, ROUND, RSQRT, SIGN, SIN, SQRT, SQUARE, SQUARED_DIFFERENCE, SUB and "
             "TANH. Infinities saturate and NaN becomes the lowest value, where the reference "
             "leaves the result undefined. From int16 to int16, it is a table of 512 interpolated "
             "pieces, or the input times a clamped line, which suits HARD_SWISH and SQUARE.",
         .deviation = "From int16 to int16, all 65,536 inputs are tried while compiling, and the "
                      "summary states the largest difference. A chain that would differ by more "
                      "than 16 stays on the CPU.",
         .applies = [](const Node& node) { return !is_integer(node); },
         .constraints =
             {{"The chain is float32, and its ends have one scale and 8 bits, or are both int16",
               "End the model before this operator, or write it with quantised ones", check_types},
              lifted_in(3, {"The ends have 8 bits", "Quantise the model to int8", check_narrow}),
              clamping_activation()},
         .evaluator = evaluator_of});
}

} // namespace carina::ethos_u
