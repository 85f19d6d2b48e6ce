#include "passes.hpp"

#include <carina/plugin.hpp>

namespace carina::passes {
namespace {

template <void (*rewrite)(Graph&)> class Rewriting final : public Pass {
public:
    [[nodiscard]] Graph run(Graph graph) const override {
        rewrite(graph);
        return graph;
    }
};

class SinkTransposes final : public Pass {
public:
    explicit SinkTransposes(const Settings& settings) : edition_(settings.edition) {}
    [[nodiscard]] Graph run(Graph graph) const override {
        sink_transposes(graph, edition_);
        return graph;
    }

private:
    int edition_;
};

} // namespace
} // namespace carina::passes

CARINA_PLUGIN("graph_passes", CARINA_VERSION, registry) {
    using namespace carina;
    using namespace carina::passes;
    registry.add<Pass, Rewriting<fold_constants>>(
        "fold-constants",
        "Works out shape arithmetic and other operators on constants, and drops unused ones.");
    registry.add<Pass, Rewriting<fold_dilations>>(
        "fold-dilations",
        "Turns SPACE_TO_BATCH_ND, a convolution and BATCH_TO_SPACE_ND into a dilated convolution.");
    registry.add<Pass, Rewriting<fold_permutations>>(
        "fold-permutations", "Folds shuffles of channels into the weights before or after them.");
    registry.add<Pass, Rewriting<fuse_rescales>>(
        "fuse-rescales",
        "Joins TOSA's RESCALE and CLAMP to the operators beside them. TOSA always gets it.");
    registry.add<Pass, Rewriting<share_operators>>(
        "share-operators",
        "Keeps one of the operators that compute the same. TOSA always gets it.");
    registry.add<Pass, SinkTransposes>(
        "sink-transposes",
        "Cancels transposes, moving them past other operators where fewer bytes then move.");
    registry.add<Pass, Rewriting<quantise_io>>(
        "quantised-io", "Drops the QUANTIZE after a float input and the DEQUANTIZE before a float "
                        "output, and reports their scales.");
}
