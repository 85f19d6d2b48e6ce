#include "passes.hpp"

#include <carina/plugin.hpp>

namespace carina::passes {
namespace {

/// `rewrite` may take the edition too.
template <auto rewrite, int first_edition = 1> class Rewriting final : public Pass {
public:
    explicit Rewriting(const Settings& settings) : edition_(settings.edition) {}
    [[nodiscard]] Graph run(Graph graph) const override {
        if constexpr (std::is_invocable_v<decltype(rewrite), Graph&, int>) {
            rewrite(graph, edition_);
        } else if (edition_ >= first_edition) {
            rewrite(graph);
        }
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
    registry.add<Pass, Rewriting<sink_dequantise, 3>>(
        "sink-dequantise",
        "Moves data before a DEQUANTIZE, if it is only moved and then quantised again.");
    registry.add<Pass, Rewriting<unroll_loops, 3>>(
        "unroll-loops", "Writes out a WHILE that has a fixed number of turns and an integer body.");
    registry.add<Pass, Rewriting<sink_transposes>>(
        "sink-transposes",
        "Cancels transposes, moving them past other operators where fewer bytes then move.");
    registry.add<Pass, Rewriting<quantise_io>>(
        "quantised-io", "Drops the QUANTIZE after a float input and the DEQUANTIZE before a float "
                        "output, and reports their scales.");
}
