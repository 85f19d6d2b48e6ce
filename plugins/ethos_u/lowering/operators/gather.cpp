// With constant indices, a gather is slices: one for each run of evenly spaced indices.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/movement.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

/// Channels are picked by a convolution if its weights are no more than this.
constexpr int64_t max_pick_weights = 1 << 20;

std::vector<Cut> runs_of(std::span<const int64_t> indices) {
    std::vector<Cut> runs;
    for (const int64_t wide : indices) {
        const int index = static_cast<int>(wide);
        if (!runs.empty() && runs.back().count == 1) {
            runs.back() = {runs.back().begin, index - runs.back().begin, 2};
        } else if (!runs.empty() &&
                   index == runs.back().begin + runs.back().count * runs.back().step) {
            ++runs.back().count;
        } else {
            runs.push_back({index, 1, 1});
        }
    }
    return runs;
}

/// Picks `indices` along the middle axis of `shape`.
void gather(Builder& builder, const Node& node, const std::vector<int>& shape,
            const std::vector<int64_t>& indices) {
    const std::vector<Cut> runs = runs_of(indices);
    const auto source = [&](Cut run) {
        return cut_out(builder, node.input_id(), shape, {{0, 1, shape[0]}, run, {0, 1, shape[2]}});
    };
    if (runs.size() == 1) {
        builder.define(node.output_id(), source(runs[0]));
        return;
    }
    const int count = static_cast<int>(indices.size());
    const DataType type = node.input().type;
    Shape4 pixels = shape4_of(node.input().shape);
    if (shape[2] == 1 && (is_8_bit(type) || type == DataType::Int16) && shape[1] <= UINT16_MAX &&
        int64_t{count} * shape[1] <= max_pick_weights) {
        pixels = pixels.c == shape[1] ? pixels : Shape4{1, shape[0], 1, shape[1]};
        const View input = builder.read(node.input_id(), pixels);
        pixels.c = count;
        emit_channel_picks(builder, input, builder.write(node.output_id(), pixels),
                           {indices.begin(), indices.end()});
        return;
    }
    const Strided output = builder.write_value(node.output_id(), {shape[0], count, shape[2]});
    int first = 0;
    for (const Cut& run : runs) {
        emit_move(builder, source(run), sliced(output, 1, first, run.count));
        first += run.count;
    }
}

void lower_gather(Builder& builder, const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    const size_t axis = axis_within(node.attributes().axis, shape.size());
    gather(builder, node,
           {product(shape, 0, axis), shape[axis], product(shape, axis + 1, shape.size())},
           node.input(1).integers());
}

void lower_gather_points(Builder& builder, const Node& node) {
    const std::vector<int>& shape = node.input().shape;
    const auto depth = static_cast<size_t>(node.input(1).shape.back());
    const std::vector<int64_t> coordinates = node.input(1).integers();
    std::vector<int64_t> indices(coordinates.size() / depth);
    for (size_t i = 0; i < coordinates.size(); ++i) {
        indices[i / depth] = indices[i / depth] * shape[i % depth] + coordinates[i];
    }
    gather(builder, node, {1, product(shape, 0, depth), product(shape, depth, shape.size())},
           indices);
}

Breach check_batch(const Node& node) {
    const std::vector<int>& shape = node.input(1).shape;
    const int axes = node.attributes().batch_axes;
    const int batch =
        product(shape, 0, static_cast<size_t>(axes < 0 ? axes + std::ssize(shape) : axes));
    return batch == 1 ? "" : "there are " + std::to_string(batch) + " sets";
}

} // namespace

void add_gather(Rules& all) {
    const std::string method =
        "Evenly spaced indices are a view. Others are one copy for each such "
        "run, or along the channels one 1x1 convolution.";
    Constraint indices = constant_integers(1, "The indices");
    indices.remedy = "Look the rows up in the firmware, and make them the model's input. An "
                     "Ethos-U85 can gather them itself";
    Constraint points = indices;
    points.remedy = "End the model before this operator, and pick the values in the firmware";
    all.push_back(movement(
        "GATHER", {OperatorKind::Gather}, method,
        {indices,
         {"One set of indices serves the whole batch", "Gather with batch_dims = 0", check_batch}},
        lower_gather));
    all.push_back(
        movement("GATHER_ND", {OperatorKind::GatherNd}, method, {points}, lower_gather_points));
}

} // namespace carina::ethos_u
