#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/movement.hpp"
#include "ethos_u/lowering/recipes/padding.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

void lower_pad(Builder& builder, const Node& node) {
    emit_padded(builder, padding_of(node),
                builder.write_value(node.output_id(), node.output().shape));
}

/// One copy for each way of choosing, on the axes from `axis` on, the inside or a mirrored border.
void emit_mirrored(Builder& builder, const Padding& padding, int skip, const Strided& from,
                   const Strided& to, size_t axis) {
    if (axis == to.axes.size()) {
        emit_move(builder, from, to);
        return;
    }
    const int size = from.axes[axis].size;
    const int before = padding.before[axis];
    int place = 0;
    for (const Cut cut : {Cut{before - 1 + skip, -1, before}, Cut{0, 1, size},
                          Cut{size - 1 - skip, -1, padding.after[axis]}}) {
        if (cut.count > 0) {
            emit_mirrored(builder, padding, skip,
                          sliced(from, axis, cut.begin, cut.count, cut.step),
                          sliced(to, axis, place, cut.count), axis + 1);
        }
        place += cut.count;
    }
}

void lower_mirror_pad(Builder& builder, const Node& node) {
    const Strided from = builder.value(node.input_id(), node.input().shape);
    emit_mirrored(builder, padding_of(node), node.attributes().symmetric ? 0 : 1, from,
                  builder.write_value(node.output_id(), node.output().shape), 0);
}

} // namespace

void add_pad(Rules& all) {
    all.push_back(
        movement("PAD, PADV2", {OperatorKind::Pad},
                 "Free before a convolution or a pool, and along the channels before an "
                 "elementwise operator. Otherwise the producer writes the inside, and a job "
                 "each border.",
                 {constant_integers(1, "The amounts"),
                  constant_input(2, "The value"),
                  {"The value has the input's type", "Convert the model again",
                   [](const Node& node) -> Breach {
                       return node.has_input(2) && node.input(2).type != node.input().type
                                  ? "it is " + std::string(name_of(node.input(2).type))
                                  : "";
                   }}},
                 lower_pad));
    all.push_back(movement("MIRROR_PAD", {OperatorKind::MirrorPad},
                           "One copy for each edge and corner.",
                           {constant_integers(1, "The amounts")}, lower_mirror_pad));
}

} // namespace carina::ethos_u
