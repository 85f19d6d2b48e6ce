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
    std::optional<int> cascade; ///< Layers that take turns have the same number, from 1.

    [[nodiscard]] Cause limit() const { return main_cause(estimate); }
};

/// In the order in which they start.
std::vector<Layer> layers_of(const Compilation& compilation);
int64_t total_macs(const std::vector<Layer>& layers);

/// The life and place of a buffer, or of a staged copy of a constant.
struct Allocation {
    std::optional<BufferId> buffer; ///< Unset for a copy.
    TaskId task{};                  ///< That a copy is for.
    int64_t offset = 0, size_bytes = 0;
    Range steps;
};
std::vector<Allocation> allocations_in(const Program& program, Memory memory);

/// Of all packed weights and scales.
int64_t weight_bytes(const Program& program);
int64_t command_bytes(const Binary& binary);
/// `macs` as a share of what the chip could do in the time.
double utilisation(const Compilation& compilation, int64_t macs, double cycles);

} // namespace carina::reporting
