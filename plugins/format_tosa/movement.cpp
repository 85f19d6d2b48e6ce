// The operators that only move elements. They become the kinds that TFLite's do.
#include "format_tosa/translation.hpp"

namespace carina::tosa {
namespace {

using Kind = OperatorKind;

/// Constant indices are counted through the whole batch, so that one list serves.
void gather(Translation& t) {
    const Shape values = t.shape(t.input(0), 3), lists = t.shape(t.input(1), 2);
    if (!t.is_constant(t.input(1)) || lists[0] != values[0]) {
        t.add(Kind::Gather, {t.input(0), t.input(1)}, t.output(), {}, {.axis = 1, .batch_axes = 1});
        return;
    }
    Integers indices = t.values(1, "list of indices", static_cast<size_t>(lists[0]) * lists[1]);
    for (size_t i = 0; i < indices.size(); ++i) {
        indices[i] = within(indices[i], "an index", 0, values[1] - 1) +
                     static_cast<int64_t>(i) / lists[1] * values[1];
    }
    const TensorId rows = t.reshaped(t.input(0), {values[0] * values[1], values[2]});
    t.add(Kind::Gather, {rows, t.constant(DataType::Int32, lists, indices)}, t.output());
}

} // namespace

bool translate_movement(Translation& t) {
    using file::Code;
    const auto rank = [&] { return t.shape(t.input(0)).size(); };
    const auto per_axis = [&](size_t index, const char* role) {
        return t.list(t.values(index, role, rank()));
    };
    const auto axis = [&] {
        return static_cast<int>(within(t.settings<file::Axis>().axis(), "the axis", 0,
                                       static_cast<int64_t>(rank()) - 1));
    };
    switch (t.code()) {
    case Code::VARIABLE_READ:
    case Code::VARIABLE_WRITE:
    case Code::IDENTITY:
    case Code::RESHAPE: t.add(Kind::Reshape, {t.input(0)}, t.output()); break;
    case Code::CONCAT:
        t.add(Kind::Concatenate, t.inputs(), t.output(), {}, {.axis = axis()});
        break;
    case Code::REVERSE: t.add(Kind::Reverse, {t.input(0), t.list({axis()})}, t.output()); break;
    case Code::SLICE:
        t.add(Kind::Slice, {t.input(0), per_axis(1, "start"), per_axis(2, "size")}, t.output());
        break;
    case Code::TILE:
        t.add(Kind::Tile, {t.input(0), per_axis(1, "list of multiples")}, t.output());
        break;
    case Code::PAD:
        t.add(Kind::Pad,
              {t.input(0),
               t.constant(DataType::Int32, {static_cast<int>(rank()), 2},
                          t.values(1, "padding", 2 * rank())),
               t.input(2)},
              t.output());
        break;
    case Code::TRANSPOSE: {
        const std::vector<int> order =
            numbers(t.settings<file::Permutation>().order(), "permutation", rank());
        t.add(Kind::Transpose, {t.input(0), t.list({order.begin(), order.end()})}, t.output());
        break;
    }
    case Code::GATHER: gather(t); break;
    case Code::SCATTER:
        t.add(Kind::Scatter, {t.input(0), t.input(1), t.input(2)}, t.output());
        break;
    default: return false;
    }
    return true;
}

} // namespace carina::tosa
