// The driver: one model through one pipeline, with each stage's value checked before the next.
#pragma once

#include "host/files.hpp"
#include "pipeline/model_file.hpp"
#include "pipeline/pipeline.hpp"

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
};

/// Writes and prints nothing, and may run on several threads at once. What the user should hear
/// is in the result's `graph.notes`. If nothing is for the NPU, `binary.calls` is empty and `file`
/// is the source. Throws `BudgetError` if the model does not fit.
Compilation compile(const ModelFile& model, const Pipeline& pipeline,
                    const CompileOptions& options = {});

/// Runs one exporter, and gives its files their places for `write_files`.
std::vector<FileToWrite> run_export(const Compilation& compilation, const Pipeline& pipeline,
                                    const Export& request);

} // namespace carina
