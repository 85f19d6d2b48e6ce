// Chooses the constants that stay in SRAM between inferences.
#pragma once

#include "pipeline/compile.hpp"

namespace carina {

/// Some layers that share weights, or one layer, with what keeping their constants would do.
struct Tenant {
    std::vector<OperatorId> layers;
    int64_t size_bytes = 0;
    double saved_cycles = 0;
};

/// The tenants of `compiled`, those first that save the most cycles for their size. `before` and
/// `after` give each layer's cycles without and with resident constants.
std::vector<Tenant> tenants_of(const Compilation& compiled,
                               const IdVector<OperatorId, double>& before,
                               const IdVector<OperatorId, double>& after);
/// `estimate` is of `compiled`'s calls, or of others with the same layers.
IdVector<OperatorId, double> cycles_by_layer(const Compilation& compiled, const Estimate& estimate);
/// The SRAM that the board has beside what `compiled` needs without its resident constants.
int64_t spare_sram_bytes(const Compilation& compiled, const Pipeline& pipeline);

/// As `pipeline.resident` asks.
Compilation compile_with_residents(const ModelFile& model, const Pipeline& pipeline,
                                   const CompileOptions& options);

} // namespace carina
