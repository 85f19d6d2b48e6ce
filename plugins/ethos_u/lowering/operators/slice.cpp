#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/movement.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <carina/shapes.hpp>

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;

void lower_slice(Builder& builder, const Node& node) {
    const std::vector<Cut> cuts = slicing_of(node.graph, node.op).value().cuts;
    builder.define(node.output_id(), cut_out(builder, node.input_id(), node.input().shape, cuts));
}

void lower_split(Builder& builder, const Node& node) {
    const Kind kind = node.op.kind;
    const size_t data = kind == Kind::Split ? 1 : 0;
    const std::vector<int>& shape = node.input(data).shape;
    const size_t axis =
        axis_within(kind == Kind::Unpack ? node.attributes().axis
                                         : node.input(kind == Kind::Split ? 0 : 2).integers()[0],
                    shape.size());
    const std::vector<int> parts{product(shape, 0, axis), shape[axis],
                                 product(shape, axis + 1, shape.size())};
    std::vector<Cut> cuts{{0, 1, parts[0]}, {0, 1, 0}, {0, 1, parts[2]}};
    for (size_t i = 0; i < node.op.outputs.size(); ++i) {
        cuts[1] = {cuts[1].begin + cuts[1].count, 1,
                   kind == Kind::Unpack ? 1 : node.output(i).shape[axis]};
        builder.define(node.output_id(i), cut_out(builder, node.input_id(data), parts, cuts));
    }
}

} // namespace

void add_slice(Rules& all) {
    const std::string view = "A view where the readers can follow it, and else a copy.";
    all.push_back(movement(
        "SLICE", {Kind::Slice}, view,
        {constant_integers(1, "The beginning"), constant_integers(2, "The size")}, lower_slice));
    all.push_back(movement("STRIDED_SLICE", {Kind::StridedSlice},
                           view + " Any masks and strides, negative ones too.",
                           {constant_integers(1, "The beginning"), constant_integers(2, "The end"),
                            constant_integers(3, "The strides")},
                           lower_slice));
    all.push_back(
        movement("SPLIT", {Kind::Split}, view, {constant_integers(0, "The axis")}, lower_split, 1));
    all.push_back(movement("SPLIT_V", {Kind::SplitSizes}, view,
                           {constant_integers(1, "The sizes"), constant_integers(2, "The axis")},
                           lower_split));
    all.push_back(movement("UNPACK", {Kind::Unpack}, view, {}, lower_split));
}

} // namespace carina::ethos_u
