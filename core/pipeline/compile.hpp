// Compiling one model with one pipeline.
#pragma once

#include "host/files.hpp"
#include "pipeline/model_file.hpp"
#include "pipeline/planning.hpp"

#include <carina/exporter.hpp>

#include <functional>

namespace carina {

/// Throws `Error`, naming the file, for one that is unreadable, inconsistent or already compiled.
ModelFile read_source_model(const std::string& path, const Pipeline& pipeline = {});

/// The values that can be printed, in the order in which they are made.
const std::vector<std::string>& stage_names();

struct CompileOptions {
    std::optional<Node> schedule; ///< A saved schedule, to use instead of the scheduler.
    std::vector<std::string> dump_stages;
    std::function<void(const std::string& stage, const std::string& text)> dump;
    ArenaShare share;
    bool looks_further = false; ///< Compile again with a little more SRAM, to warn if that pays.
};

/// Writes and prints nothing, and may run on several threads at once. What the user should hear
/// is in the result's `graph.notes`. If nothing is for the NPU, `binary.calls` is empty and `file`
/// is the source. Throws `BudgetError` if the model does not fit, or is past a limit.
Compilation compile(const ModelFile& model, const Pipeline& pipeline,
                    const CompileOptions& options = {});

} // namespace carina
