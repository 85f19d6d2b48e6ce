// A Pipeline: a checked configuration, with its plugins loaded. It is a plain value, so a caller
// may copy one and change its budget or its memory system.
#pragma once

#include "config/overlay.hpp"
#include "host/catalogue.hpp"

#include <carina/format.hpp>

#include <optional>

namespace carina {

struct Export {
    Choice exporter;
    std::string output; ///< The file, or the folder of several. Empty: only options were given.
};

/// What `memory.resident` asks for.
struct Residency {
    std::optional<int64_t> size_bytes; ///< Unset: what the board has left.
    std::optional<bool> commands;      ///< Unset: if that is quicker.
};

/// The section `limits`.
struct Ceilings {
    std::optional<double> seconds;
    std::optional<int64_t> flash_bytes, cpu_operators, arena_bytes;
};

struct Pipeline {
    std::string board, name; ///< Without folder and extension.
    Catalogue catalogue;

    std::vector<Choice> passes;
    Choice architecture, scheduler, guide, judge, encoder;
    std::vector<Export> exports;

    Runtime runtime;
    MemorySystem memory;
    bool own_figures = false; ///< The user has given the clock or a port's figure.
    std::optional<int64_t> sram_size_bytes, sram_budget_bytes;
    bool keep_inputs = false;
    bool always_plan = false; ///< Even if nothing runs on the NPU.
    std::optional<Residency> resident;
    Ceilings ceilings;
    bool proven_only = false; ///< See `Target`.
    int cpu_alignment_bytes = 16;
    std::vector<InputShape> input_shapes;
    std::optional<Choice> output_format; ///< Unset: the one that the source's format names.
    std::vector<std::string> notes;      ///< What the user should hear about the configuration.

    /// A component with default options, as this pipeline would resolve its name.
    [[nodiscard]] Choice find(Kind kind, std::string_view component) const {
        return catalogue.find(kind, component, architecture.plugin);
    }
    /// The exporter of that name, with the options that the pipeline gives it.
    [[nodiscard]] Choice exporter(std::string_view component) const;
    /// The same, with passes and lowering as they were in that edition.
    [[nodiscard]] Pipeline in_edition(int edition) const;
    /// The architecture's chip, with this memory system and runtime.
    [[nodiscard]] Target target() const;
};

/// Any mistake throws `Error` with its file, line and column.
Pipeline load_pipeline(const PipelineRequest& request);
/// Only the plugins that the configuration lists, and no component.
Catalogue load_catalogue(const Node& document);

} // namespace carina
