// The MAC array takes the weights of a 1x1 convolution from a feature map.
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u85/lowering/lowering.hpp"

namespace carina::ethos_u85 {

void emit_product(Builder& builder, const View& left, const View& right, const View& result,
                  Arithmetic arithmetic) {
    if (std::max(result.shape.w, result.shape.c) > max_extent) {
        refuse_size("a matrix has more than 65536 rows or columns");
    }
    // Short rows of pixels fill the micro-blocks as a long one does, and can be striped.
    constexpr int width = 4;
    const auto folded = [](View line) {
        if (line.shape.w % width == 0) {
            line.shape.h = line.shape.w / width;
            line.shape.w = width;
            line.stride_y = line.stride_x * width;
        }
        return line;
    };
    View weights = right;
    if (!builder.data_of(left.buffer).empty() && !builder.data_of(right.buffer).empty()) {
        weights = builder.temporary(right.type, right.shape); // A step reads only one constant.
        emit_copy(builder, right, weights);
    }
    builder.emit(TaskKind::Other, {}, {folded(left), weights}, folded(result),
                 varied(std::move(arithmetic), {.opcode = code::Conv::Ifm2Weights}));
}

void amend_matrix_products(Rules& all) {
    Rule& quantised = *first_for(all, OperatorKind::BatchMatMul);
    quantised.method = "A convolution if an 8-bit operand is constant. Else one job for each "
                       "matrix, in which the MAC array takes the second operand as its weights.";
    std::erase_if(quantised.constraints,
                  [](const Constraint& each) { return each.lifted_in.has_value(); });

    Rule& bare = *first_for(all, OperatorKind::IntegerMatMul);
    std::ranges::copy(integer_constraints({0, 1}, {DataType::Int8, DataType::Int16}),
                      bare.constraints.begin());
    bare.constraints.push_back(
        {"Both inputs have one type", "Export the network again", [](const Node& node) -> Breach {
             return node.input(0).type == node.input(1).type ? "" : "they differ";
         }});
}

} // namespace carina::ethos_u85
