// A compilation's figures, in the terms and the layouts that Vela's users read.
#pragma once

#include "compat/vela_config.hpp"
#include "reporting/layers.hpp"

namespace carina::compat {

/// By memory area, in the order of `memory_areas`.
template <class T> using ByArea = std::array<T, memory_areas.size()>;

struct AreaTraffic {
    double feature_map_read = 0, feature_map_written = 0;
    double weights_read = 0, weights_written = 0;
    double total = 0; ///< Also tables and commands.
};

struct VelaFigures {
    const Compilation& compilation;
    const VelaConfig& config;
    std::vector<reporting::Layer> layers;

    [[nodiscard]] size_t area_of(Memory memory) const;
    [[nodiscard]] ByArea<double> bytes_per_cycle() const;
    [[nodiscard]] ByArea<int64_t> used_bytes() const;
    [[nodiscard]] ByArea<AreaTraffic> traffic(const LayerEstimate& estimate) const;
    /// For how long the traffic keeps each area busy at its peak rate.
    [[nodiscard]] ByArea<int64_t> access_cycles(const LayerEstimate& estimate) const;

    [[nodiscard]] int64_t macs() const;
    [[nodiscard]] int64_t original_weight_bytes() const;
    [[nodiscard]] double seconds() const;
    [[nodiscard]] double inferences_per_second() const;
    /// "Ethos_U55_128".
    [[nodiscard]] std::string accelerator() const;
};

/// Without the cycles spent waiting for a memory.
int64_t npu_cycles(const LayerEstimate& estimate);
/// "DepthwiseConv2D" for "DEPTHWISE_CONV_2D".
std::string vela_type(const Operator& source);

} // namespace carina::compat
