// Timing a compiled file, Carina's or another compiler's, on a board.
#pragma once

#include "pipeline/compiled_file.hpp"
#include "pipeline/pipeline.hpp"
#include "study/table.hpp"

namespace carina::study {

/// A compiled file, with all that is needed to time it.
struct Subject {
    CompiledFile file;
    std::vector<Trace> traces;
    Pipeline pipeline; ///< Gives the memory system, the plugins and the models' options.
    std::vector<std::string> warnings;

    [[nodiscard]] Target target() const { return {file.chip, pipeline.memory}; }
    /// Unset for a bare payload.
    [[nodiscard]] std::optional<int64_t> cpu_operators() const;
    [[nodiscard]] std::optional<int64_t> sram_bytes() const;
    /// By the model of that name, with the options that the pipeline gives it.
    [[nodiscard]] Estimate estimate(const std::string& model) const;
};

/// The file names its own chip. If `request.board` is empty, the board and the memory mode are
/// those that the file was compiled for, or else its `rival`, or else a shipped board
/// with that kind of chip.
Subject open_subject(const std::string& path, PipelineRequest request,
                     const std::optional<Annotations>& rival = {});
/// For a model that `pipeline` has just compiled.
Subject subject_of(const Bytes& compiled, const Pipeline& pipeline);

/// The cause of most of a layer's cycles.
Cause main_cause(const LayerEstimate& layer);
/// All layers in one.
LayerEstimate total_of(const Estimate& estimate);

/// What `carina estimate` prints.
Report report_of(const Subject& subject, const Estimate& estimate, const std::string& path);

} // namespace carina::study
