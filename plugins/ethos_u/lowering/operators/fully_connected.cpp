#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/layers.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {
namespace {

/// An input deeper than a job takes is read as a row of pixels under one kernel.
constexpr int max_taps = 4096;

/// The number of pixels into which an input of that depth is cut; 0 if it cannot be.
int taps_for(int depth) {
    for (int taps = divide_up(depth, max_extent); taps <= max_taps; ++taps) {
        if (depth % taps == 0) {
            return taps;
        }
    }
    return 0;
}

void lower_fully_connected(Builder& builder, const Node& node) {
    const int outputs = node.input(1).shape[0];
    const int depth = node.input(1).shape[1];
    const int batch = static_cast<int>(node.input().elements() / depth);
    const int taps = taps_for(depth);
    std::shared_ptr<const Weights>& kept = builder.kept_weights(node.input_id(1));
    if (!kept) {
        Weights weights = weights_of(node, {});
        weights.width = taps;
        weights.inputs = depth / taps;
        kept = std::make_shared<const Weights>(std::move(weights));
    }
    Arithmetic arithmetic = layer_arithmetic(node, {});
    arithmetic.weights = kept;
    // A batch that has rows and columns keeps them, since its neighbours see it so.
    Shape4 shape = shape4_of(node.input().shape);
    if (shape.c != depth || taps > 1 || !readable_view(builder.value(node.input_id()), shape)) {
        shape = {1, batch, taps, depth / taps};
    }
    const View input = builder.read(node.input_id(), shape);
    const View output =
        builder.write(node.output_id(), {shape.n, shape.h, shape.w / taps, outputs});
    emit_window(builder, TaskKind::Convolution, {.width = taps}, input, output,
                std::move(arithmetic));
}

} // namespace

void add_fully_connected(Rules& all) {
    std::vector<Constraint> constraints = layer_constraints({});
    constraints.push_back({"The weights are in the default format",
                           "Convert without shuffled weights", [](const Node& node) -> Breach {
                               return node.attributes().shuffled_weights ? "they are shuffled" : "";
                           }});
    constraints.push_back(
        {"More than 65536 inputs can be cut into at most 4096 equal parts of at most 65536",
         "Pad the input to a multiple of 64", [](const Node& node) -> Breach {
             const int depth = node.input(1).shape[1];
             return taps_for(depth) > 0 ? "" : "there are " + std::to_string(depth);
         }});
    all.push_back(
        {.operators = "FULLY_CONNECTED",
         .kinds = {OperatorKind::FullyConnected},
         .method = "With constant weights, a 1x1 convolution with the batch as its pixels.",
         .applies = [](const Node& node) { return node.input(1).constant(); },
         .constraints = std::move(constraints),
         .lower = lower_fully_connected,
         .undefined = sum_overflow({})});
}

} // namespace carina::ethos_u
