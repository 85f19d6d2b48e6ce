// Exporters, and the finished compilation that they are given.
#pragma once

#include <carina/architecture.hpp>
#include <carina/binary.hpp>

namespace carina {

/// The time of one source operator; in another compiler's file, of one job.
struct LayerEstimate {
    std::string name, type;
    double cycles = 0;
    std::array<double, cause_count> cycles_by_cause{};
    Traffic traffic;
    int64_t operations = 0; ///< See `useful_operations`.
    int jobs = 0;
};

/// A stretch of time for which the compute unit or the transfer unit works for one layer.
struct Activity {
    int layer = 0;
    bool transfer = false;
    double start = 0, end = 0; ///< Cycles, with the calls end to end.
};

/// One model's judgement of all the calls in a file. CPU operators are not timed.
struct Estimate {
    std::string model;
    double cycles = 0;
    std::vector<LayerEstimate> layers;
    std::vector<Activity> activities;
};

/// A kind of operator that the firmware must register with TFLite Micro's resolver.
struct NeededKernel {
    std::string type;   ///< As `Operator::type`.
    std::string method; ///< The resolver's, such as "AddConv2D". Empty if there is no such kernel.
};

/// What TFLite Micro needs to run a compiled file, over all its subgraphs.
struct RuntimeNeeds {
    /// The arena to give it: enough for a 32-bit or 64-bit CPU, with or without CMSIS-NN.
    int64_t arena_bytes = 0;
    int64_t planned_bytes = 0; ///< The part of that up to the end of the last planned tensor.
    int64_t optimised_kernel_bytes = 0; ///< The part that only CMSIS-NN's kernels need.
    std::vector<NeededKernel> kernels;  ///< Each once, in order of first use.
    std::vector<std::string> warnings;  ///< What it cannot run, or needs the firmware's help with.
};

struct Compilation {
    std::string model_name; ///< The source file's name, without folder and extension.
    std::string board, pipeline;
    Target target;
    std::optional<int64_t> budget_bytes;
    Graph graph; ///< After the passes: what the Workload's ids refer to.
    Form form = Form::Quick;
    Workload workload;
    Schedule schedule;
    Program program;
    Binary binary;
    Bytes file; ///< The compiled model as it is written.
    Estimate estimate;
    int cpu_alignment_bytes = 16;    ///< Of the tensors that the CPU sees, from the arena's start.
    int edition = 1;                 ///< Of the passes and the lowering; see `newest_edition`.
    RuntimeNeeds runtime_needs;      ///< All 0 for a format that no interpreter loads.
    std::string format = "tflite";   ///< The name of the `ModelFormat` that wrote `file`.
    std::vector<std::string> advice; ///< How to do better, each with the flag to use.
    /// Those of `graph.bodies` that are compiled. This one's `file`, `estimate` and sizes cover
    /// them.
    std::vector<Compilation> bodies;

    /// What the SRAM budget bounds: the arena, or with dedicated SRAM the cache.
    [[nodiscard]] int64_t sram_bytes() const { return program.bytes_in(target.memory.sram()); }
    /// Of the constants and commands that the firmware copies to SRAM.
    [[nodiscard]] int64_t resident_bytes() const;
};

struct OutputFile {
    std::string name; ///< In the output folder; empty where the user named the one file.
    Bytes contents;
};

/// A plugin component for one output format. The host writes the files, whole or not at all.
class Exporter {
public:
    virtual ~Exporter() = default;
    /// `simulator` runs the compilation's calls.
    [[nodiscard]] virtual std::vector<OutputFile> run(const Compilation& compilation,
                                                      const Simulator& simulator) const = 0;
    [[nodiscard]] virtual bool understands(Feature /*feature*/) const { return false; }
    /// One output for models that share an arena, if it understands `Feature::SeveralModels`.
    /// Otherwise the host runs it on each.
    [[nodiscard]] virtual std::vector<OutputFile>
    run_all(std::span<const Compilation> /*compilations*/, const Simulator& /*simulator*/) const {
        return {};
    }
};

} // namespace carina
