// What Carina notes in a compiled model, so that tools can speak of the source's layers: the
// metadata entry "carina", which is JSON compressed with zlib.
#pragma once

#include <carina/exporter.hpp>

namespace carina {

struct Annotations {
    struct Layer {
        std::string name, type;
    };
    struct Bound {
        std::string tensor, type;
        int bound = 0;
    };

    std::vector<Layer> layers; ///< The source operators that have work on the NPU.
    /// For each call, the layer of each of its jobs and transfers.
    std::vector<std::vector<int>> events;
    std::vector<Bound> approximations;
    std::string board, mode;
    bool own_figures = false; ///< The clock or the ports were not a shipped board's.
    /// The model's inputs and outputs, by position, that were float in the source and are not now.
    std::vector<int> quantised_inputs, quantised_outputs;
    bool kept_inputs = false; ///< The application may count on its inputs after an inference.
    /// The use and the name of each, and nothing of their sizes and speeds.
    std::array<MemoryRegion, region_count> regions;
    bool resident_commands = false;
};

Annotations annotate(const Graph& source, const Compilation& compilation);
/// Replaces any earlier entry.
void write_annotations(const Annotations& annotations, Graph& model);
/// Unset for another compiler's file. Throws `Error` for a damaged entry or a later version.
std::optional<Annotations> read_annotations(const Graph& model);

} // namespace carina
