// What every report says of a Compilation: its layers, and where its bytes are.
#pragma once

#include <carina/exporter.hpp>

namespace carina::reporting {

/// The cause of most of a layer's cycles.
Cause main_cause(const LayerEstimate& layer);
/// All layers as one.
LayerEstimate total_of(const Estimate& estimate);

/// A source operator that has steps. One that became a view, or part of another, has none.
struct Layer {
    OperatorId source{};
    bool on_npu = false;
    LayerEstimate estimate;   ///< Only name and type for one on the CPU.
    int estimate_index = -1;  ///< What `Activity::layer` calls it.
    std::vector<int> shape;   ///< Of its first output.
    int64_t sram_bytes = 0;   ///< The most that is occupied during any of its steps.
    int64_t weight_bytes = 0; ///< Packed, with their scales. Layers may share them.
    int64_t macs = 0;         ///< Of a convolution or a matrix product on the NPU.
    int stripes = 1;
    std::optional<int> cascade;   ///< Layers that take turns have the same number, from 1.
    const Graph* graph = nullptr; ///< The main one or a body, which has `source`.

    [[nodiscard]] Cause limit() const { return main_cause(estimate); }
};

/// In the order in which they start.
std::vector<Layer> layers_of(const Compilation& compilation);
/// The same, and then those of its bodies.
std::vector<Layer> all_layers_of(const Compilation& compilation);
int64_t total_macs(const std::vector<Layer>& layers);

/// The life and place of a buffer, or of a staged copy of a constant.
struct Allocation {
    std::optional<BufferId> buffer; ///< Unset for a copy.
    TaskId task{};                  ///< That a copy is for.
    int64_t offset = 0, size_bytes = 0;
    Range steps;
};
std::vector<Allocation> allocations_in(const Program& program, Memory memory, int region = 0);

/// What the firmware must set aside as the arena: with the runtime's share, if it has one.
int64_t whole_arena_bytes(const Compilation& compilation);
/// The compilation itself, and then its bodies.
std::vector<const Compilation*> parts_of(const Compilation& compilation);
/// In all of those.
int64_t cpu_operator_count(const Compilation& compilation);

/// A region that a compilation uses.
struct RegionFigure {
    int number = 0;
    const MemoryRegion* region = nullptr;
    int64_t size_bytes = 0; ///< Of resident constants, with the commands.
};
std::vector<RegionFigure> regions_of(const Compilation& compilation);
/// "Inputs", "Resident constants", "Bank 'tcm'".
std::string label_of(const MemoryRegion& region);

/// CPU operators that have one reason and one remedy.
struct FallbackGroup {
    std::string types; ///< "3 x ADD, MUL".
    Fallback first;
    size_t count = 0;
};
std::vector<FallbackGroup> fallback_groups(const Graph& graph,
                                           const std::vector<Fallback>& fallbacks);
/// Each group with its reason and its remedy, indented for a terminal.
std::string fallback_lines(const Graph& graph, const std::vector<Fallback>& fallbacks);

/// Resident or not.
int64_t constant_bytes(const Compilation& compilation);
/// Of all packed weights and scales.
int64_t weight_bytes(const Compilation& compilation);
int64_t command_bytes(const Binary& binary);
/// `macs` as a share of what the chip could do in the time.
double utilisation(const Compilation& compilation, int64_t macs, double cycles);

} // namespace carina::reporting
