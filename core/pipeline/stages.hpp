// One model through the stages once, with each stage's value checked before the next.
#pragma once

#include "pipeline/compile.hpp"

namespace carina {

/// `compile` runs this as often as it needs to choose the resident constants and meet the limits.
Compilation run_stages(const ModelFile& model, const Pipeline& pipeline,
                       const CompileOptions& options, const ResidentChoice& residents = {});

} // namespace carina
