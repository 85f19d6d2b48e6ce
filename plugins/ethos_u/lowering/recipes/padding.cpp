#include "ethos_u/lowering/recipes/padding.hpp"

#include "ethos_u/lowering/building/tasks.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"

namespace carina::ethos_u {

Padding padding_of(const Node& node) {
    Padding padding{.source = node.input_id(),
                    .fill = node.has_input(2) ? node.input(2).integers()[0]
                                              : zero_point_of(node.output())};
    const std::vector<int64_t> amounts = node.input(1).integers();
    for (size_t i = 0; i < amounts.size(); ++i) {
        (i % 2 == 0 ? padding.before : padding.after).push_back(static_cast<int>(amounts[i]));
    }
    return padding;
}

std::optional<Padding> padding_of(const Builder& builder, TensorId tensor) {
    const std::optional<Node> producer = builder.producer(tensor);
    return producer && producer->op.kind == OperatorKind::Pad ? std::optional(padding_of(*producer))
                                                              : std::nullopt;
}

void emit_padded(Builder& builder, const Padding& padding, Strided to) {
    for (size_t axis = 0; axis < to.axes.size(); ++axis) {
        const Range inside{padding.before[axis], to.axes[axis].size - padding.after[axis]};
        for (const Range border : {Range{0, inside.begin}, Range{inside.end, to.axes[axis].size}}) {
            if (!border.empty()) {
                emit_fill(builder, padding.fill, sliced(to, axis, border.begin, border.size()));
            }
        }
        to = sliced(to, axis, inside.begin, inside.size());
    }
    emit_move(builder, builder.value(padding.source), to);
}

} // namespace carina::ethos_u
