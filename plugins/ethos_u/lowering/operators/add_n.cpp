#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace carina::ethos_u {
namespace {

void emit_sum(Builder& builder, const std::vector<View>& terms, const View& output) {
    View sum = terms[0];
    for (size_t i = 1; i < terms.size(); ++i) {
        const View next =
            i + 1 == terms.size() ? output : builder.temporary(DataType::Int32, output.shape);
        emit_binary(builder, TaskKind::Add, sum, terms[i], next, {});
        sum = next;
    }
    if (terms.size() == 1) {
        emit_copy(builder, sum, output);
    }
}

void lower_add_n(Builder& builder, const Node& node) {
    std::vector<View> terms;
    float largest = 0;
    for (size_t i = 0; i < node.op.inputs.size(); ++i) {
        terms.push_back(builder.read(node.input_id(i)));
        largest = std::max(largest, scale_of(node.input(i)));
    }
    const View output = builder.write(node.output_id());
    if (output.type == DataType::Int32) {
        emit_sum(builder, terms, output);
        return;
    }
    // As in ADD, the terms count 2^-20 of twice the largest scale; more if their sum needs room.
    const int room =
        32 - 8 * size_of(output.type) - static_cast<int>(std::bit_width(terms.size() - 1));
    const double unit = std::ldexp(2.0 * largest, -std::min(20, room));
    for (size_t i = 0; i < terms.size(); ++i) {
        Arithmetic widen;
        widen.input_zero_point = zero_point_of(node.input(i));
        widen.output_scale = quantise_scale(scale_of(node.input(i)) / unit);
        const View wide = builder.temporary(DataType::Int32, output.shape);
        emit_channel_factors(builder, terms[i], wide,
                             std::vector<int16_t>(static_cast<size_t>(wide.shape.c), 1), widen);
        terms[i] = wide;
    }
    const View sum = builder.temporary(DataType::Int32, output.shape);
    emit_sum(builder, terms, sum);
    Arithmetic narrow;
    narrow.output_zero_point = zero_point_of(node.output());
    Words(builder).rescale(sum, quantise_scale(unit / scale_of(node.output())), output, narrow);
}

Breach check_scales(const Node& node) {
    Inputs all(node.op.inputs.size());
    std::iota(all.begin(), all.end(), 0);
    return node.output().type == DataType::Int32 ? "" : quantised(all).check(node);
}

} // namespace

void add_add_n(Rules& all) {
    all.push_back(
        {.operators = "ADD_N",
         .kinds = {OperatorKind::AddN},
         .method =
             "A chain of 32-bit additions. LiteRT has no quantised ADD_N; each term is scaled "
             "as ADD does it, and the sum is rounded once.",
         .constraints =
             {output_type({DataType::Int8, DataType::UInt8, DataType::Int16, DataType::Int32}),
              inputs_alike(),
              {"Each feature map has one positive scale and one zero point, unless it is int32",
               "Quantise activations per tensor", check_scales}},
         .lower = lower_add_n,
         .undefined = int32_overflow});
}

} // namespace carina::ethos_u
