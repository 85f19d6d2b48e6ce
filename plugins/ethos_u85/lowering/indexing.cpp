// GATHER and SCATTER with indices that only the run will know: the DMA moves the rows.
#include "ethos_u/lowering/recipes/movement.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"
#include "ethos_u85/lowering/lowering.hpp"

namespace carina::ethos_u85 {
namespace {

using Kind = OperatorKind;

constexpr int max_rows = UINT16_MAX; ///< That one transfer moves.

/// Of an int64, the low half counts.
View read_indices(Builder& builder, const Node& node, int batches) {
    Strided indices = builder.value(node.input_id(1));
    indices.type = DataType::Int32;
    return view_or_copy(builder, indices,
                        {batches, 1, 1, static_cast<int>(indices.elements() / batches)});
}

void emit_transfer(Builder& builder, Variant::Indexing indexing, std::vector<View> inputs,
                   const View& output) {
    bool has_constant = false; // A step reads only one.
    for (View& input : inputs) {
        if (!builder.data_of(input.buffer).empty() && std::exchange(has_constant, true)) {
            const View copy = builder.temporary(input.type, input.shape);
            emit_copy(builder, std::exchange(input, copy), copy);
        }
    }
    builder.emit(TaskKind::Other, {}, std::move(inputs), output, varied({}, {.indexing = indexing}))
        .has_output_stage = false;
}

void lower_gather(Builder& builder, const Node& node) {
    const std::vector<int>&shape = node.input().shape, &lists = node.input(1).shape;
    const size_t axis = axis_within(node.attributes().axis, shape.size());
    const int batch_axes = node.attributes().batch_axes;
    const int batches = product(shape, 0, batch_axes < 0 ? batch_axes + lists.size() : batch_axes);
    const int outer = product(shape, 0, axis), inner = product(shape, axis + 1, shape.size());
    const View rows = builder.read(node.input_id(), {outer, 1, shape[axis], inner});
    const View indices = read_indices(builder, node, batches);
    const View output = builder.write(node.output_id(), {outer, 1, indices.shape.c, inner});
    const int each = outer / batches; // Of the task's batches, this many share a list.
    for (int batch = 0; batch < batches; ++batch) {
        for (int first = 0; first < indices.shape.c; first += max_rows) {
            const int count = std::min(max_rows, indices.shape.c - first);
            emit_transfer(builder, Variant::Indexing::Gather,
                          {sub_view(rows, {batch * each, 0, 0, 0}, {each, 1, shape[axis], inner}),
                           sub_view(indices, {batch, 0, 0, first}, {.c = count})},
                          sub_view(output, {batch * each, 0, first, 0}, {each, 1, count, inner}));
        }
    }
}

void lower_scatter(Builder& builder, const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    const Shape4 all{shape[0], 1, shape[1], shape[2]},
        some{shape[0], 1, node.input(1).shape[1], shape[2]};
    if (std::max(all.w, some.w) > max_rows) {
        refuse_size("it has more than 65535 rows");
    }
    const View rows = builder.read(node.input_id(), all),
               indices = read_indices(builder, node, shape[0]);
    const View updates = builder.read(node.input_id(2), some);
    emit_transfer(builder, Variant::Indexing::Scatter, {rows, indices, updates},
                  builder.write(node.output_id(), all));
}

} // namespace

void add_indexing(Rules& all) {
    Constraint indices = input_type(1, "The indices", {DataType::Int32, DataType::Int64});
    indices.remedy = "Convert the model again";
    Rule gather = movement("GATHER (indices not constant)", {Kind::Gather},
                           "An indexed transfer. What an index outside the axis does is not known, "
                           "so the firmware must not pass one.",
                           {indices}, lower_gather);
    gather.applies = [](const Node& node) { return !node.input(1).constant(); };
    all.insert(first_for(all, Kind::Gather), gather);
    all.push_back(
        movement("TOSA: SCATTER", {Kind::Scatter},
                 "A transfer of all rows, and then an indexed one of the new rows.",
                 {indices, same_type({2}, {DataType::Int8, DataType::Int16, DataType::Int32})},
                 lower_scatter));
}

} // namespace carina::ethos_u85
