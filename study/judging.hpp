// Timing a compiled file, Carina's or another compiler's, on a board.
#pragma once

#include "pipeline/compiled_file.hpp"
#include "pipeline/pipeline.hpp"

namespace carina::study {

/// A compiled file, with all that is needed to time it.
struct Subject {
    CompiledFile file;
    std::vector<Trace> traces;
    Pipeline pipeline; ///< Gives the memory system, the plugins and the models' options.
    std::vector<std::string> warnings;

    /// With the file's own regions. A bank has the figures of the board's bank of its name.
    [[nodiscard]] Target target() const;
    /// Unset for a bare payload.
    [[nodiscard]] std::optional<int64_t> cpu_operators() const;
    [[nodiscard]] std::optional<int64_t> sram_bytes() const;
    /// By the model of that name, with the options that the pipeline gives it. The layers are in
    /// running order, and there are no activities.
    [[nodiscard]] Estimate estimate(const std::string& model) const;
};

/// With the default board, if it has none.
PipelineRequest with_a_board(PipelineRequest request);

/// The file names its own chip. If `request.board` is empty, the board and the memory mode are
/// those that the file was compiled for, or else its `rival`, or else a shipped board
/// with that kind of chip.
Subject open_subject(const std::string& path, PipelineRequest request,
                     const std::optional<Annotations>& rival = {});
/// For a model that `pipeline` has just compiled.
Subject subject_of(const Compilation& compiled, const Pipeline& pipeline);

} // namespace carina::study
