// `carina vela`: Vela's flags in, Vela's files out, and Carina's pipelines in between.
#include "cli/parser.hpp"
#include "cli/threads.hpp"
#include "compat/board_file.hpp"
#include "compat/vela_csv.hpp"
#include "compat/vela_printout.hpp"
#include "config/quantities.hpp"
#include "host/log.hpp"
#include "pipeline/compile.hpp"
#include "pipeline/exports.hpp"

#include <carina/architecture.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace carina::compat {
namespace {

using cli::Arguments;

void list_sections(const std::string& file) {
    const std::vector<IniSection> sections = read_vela_sections({file});
    fmt::print("Configurations defined in {}:\n", file);
    for (const std::string_view prefix : {system_config_prefix, memory_mode_prefix}) {
        for (const std::string& name : section_names(sections, prefix)) {
            fmt::print("   {}{}\n", prefix, name);
        }
    }
}

void write_operator_manual(const Arguments& arguments) {
    const Pipeline pipeline = load_pipeline(pipeline_request(arguments, false));
    const auto architecture = pipeline.architecture.make<Architecture>(pipeline.target());
    write_files({{"SUPPORTED_OPS.md", bytes_of(architecture->operator_manual())}});
    fmt::print("Wrote SUPPORTED_OPS.md\n");
}

/// False if no flag asks for anything but a compilation.
bool answer_query(const Arguments& arguments) {
    if (arguments.has("--version") || arguments.has("--api-version")) {
        fmt::print("carina {}, with the command line of Vela 5.1.0\n", CARINA_VERSION);
    } else if (arguments.has("--list-config-files")) {
        fmt::print("Available config files:\n{}\n", built_in_config_name);
    } else if (arguments.has("--list-configs")) {
        list_sections(arguments.text("--list-configs"));
    } else if (arguments.has("--supported-ops-report")) {
        write_operator_manual(arguments);
    } else {
        return false;
    }
    return true;
}

VelaConfig read_config(const Arguments& arguments) {
    const AcceleratorName accelerator = accelerator_of(arguments);
    VelaConfig config =
        read_vela_config({arguments.list("--config"), arguments.text("--system-config"),
                          arguments.text("--memory-mode")},
                         accelerator.family);
    for (const std::string& warning : config.warnings) {
        log::warning(warning);
    }
    if (const std::string flag = "--arena-cache-size"; arguments.has(flag)) {
        config.arena_cache_bytes = read_bytes(flag_value(arguments.text(flag), flag));
    }
    if (is_verbose(arguments, "--verbose-config")) {
        fmt::print("{}\n", board_file(config, accelerator));
    }
    return config;
}

Pipeline make_pipeline(const Arguments& arguments, const VelaConfig& config, bool least_sram) {
    PipelineRequest request = pipeline_request(arguments, least_sram);
    if (!config.runtime.empty() && !wants_raw_output(arguments)) {
        // Before the user's own --set, which therefore wins.
        request.overrides.insert(request.overrides.begin(), {"runtime", config.runtime});
    }
    Pipeline pipeline = load_pipeline(request);
    pipeline.board = config.system_config;
    const auto regions = pipeline.memory.regions;
    pipeline.memory = config.memory;
    pipeline.memory.regions = regions;
    pipeline.sram_size_bytes.reset();
    if (!least_sram || config.memory.mode == MemoryMode::DedicatedSram) {
        pipeline.sram_budget_bytes = config.arena_cache_bytes;
    }
    return pipeline;
}

void force_symmetric_weights(Graph& graph) {
    for (const Operator& layer : graph.operators) {
        using enum OperatorKind;
        const bool has_weights = layer.kind == Convolution || layer.kind == DepthwiseConvolution ||
                                 layer.kind == TransposedConvolution ||
                                 layer.kind == FullyConnected;
        if (!has_weights || layer.inputs.size() < 2 || layer.inputs[1] == no_tensor) {
            continue;
        }
        Tensor& weights = graph.tensors[layer.inputs[1]];
        if (weights.constant() &&
            (weights.type == DataType::Int8 || weights.type == DataType::Int16)) {
            std::ranges::fill(weights.quantisation.zero_points, 0);
        }
    }
}

/// With SRAM that the CPU shares, the size is only a target: scripts rely on getting a file.
Compilation compile_to_target(const ModelFile& model, const Pipeline& pipeline,
                              const Arguments& arguments, const VelaConfig& config) {
    const CompileOptions options{
        .dump_stages = stages_to_dump(arguments),
        .dump = [](const std::string& stage,
                   const std::string& text) { fmt::print("# {}\n{}", stage, text); },
        .looks_further = true};
    try {
        return compile(model, pipeline, options);
    } catch (const BudgetError&) {
        if (config.memory.mode == MemoryMode::DedicatedSram) {
            throw;
        }
    }
    return compile(model, make_pipeline(arguments, config, true), options);
}

void print_results(const VelaFigures& figures, const Arguments& arguments) {
    const Compilation& compilation = figures.compilation;
    for (const std::string& note : compilation.graph.notes) {
        log::warning(note);
    }
    if (const auto target = figures.config.arena_cache_bytes;
        target && compilation.sram_bytes() > *target) {
        log::warning(fmt::format(
            "the arena cache size of {} bytes is exceeded: the model needs {} bytes of SRAM",
            *target, compilation.sram_bytes()));
    }
    if (arguments.has("--quiet")) {
        return;
    }
    if (is_verbose(arguments, "--verbose-performance")) {
        fmt::print("{}\n", layers_text(figures));
    }
    fmt::print("{}", summary_text(figures));
    if (is_verbose(arguments, "--verbose-weights")) {
        fmt::print("\n{}", weights_text(figures));
    }
    if (is_verbose(arguments, "--verbose-cycle-estimate")) {
        fmt::print("\n{}", cycles_text(figures));
    }
}

void compile_network(const Arguments& arguments) {
    cli::limit_threads(arguments);
    const bool asks_for_raw = wants_raw_output(arguments);
    const VelaConfig config = read_config(arguments);
    const Pipeline pipeline = make_pipeline(arguments, config, wants_least_sram(arguments));
    ModelFile model = read_source_model(arguments.text("NETWORK"), pipeline);
    if (arguments.has("--force-symmetric-int-weights")) {
        force_symmetric_weights(model.graph);
    }

    const Compilation compilation = compile_to_target(model, pipeline, arguments, config);

    const VelaFigures figures{compilation, config, reporting::all_layers_of(compilation)};
    const std::string stem =
        std::filesystem::path(arguments.text("--output-dir", "output")) / model.name;
    const bool raw = asks_for_raw || compilation.format == "npz";
    std::vector<FileToWrite> files =
        raw ? run_export({&compilation, 1}, pipeline,
                         {pipeline.exporter("npz"), stem + "_vela.npz"})
            : std::vector<FileToWrite>{{stem + "_vela.tflite", compilation.file}};
    files.push_back({fmt::format("{}_summary_{}.csv", stem, config.system_config),
                     bytes_of(summary_csv(figures))});
    if (is_verbose(arguments, "--verbose-performance")) {
        files.push_back({stem + "_per-layer.csv", bytes_of(per_layer_csv(figures))});
    }
    write_files(files);
    print_results(figures, arguments);
}

cli::ExitCode run(const Arguments& words) {
    const std::optional<Arguments> arguments = parse_vela_flags(words.list(""));
    if (!arguments || answer_query(*arguments)) {
        return cli::Success;
    }
    if (!arguments->has("NETWORK")) {
        throw cli::UsageError("no model is given\nSee `carina vela --help`.");
    }
    compile_network(*arguments);
    return cli::Success;
}

const cli::Registration registration({
    .name = "vela",
    .summary = "Compile with Vela's flags, and write Vela's files.",
    .examples = {"carina vela model.tflite --accelerator-config ethos-u55-128 --optimise Size",
                 "carina-vela model.tflite --config Arm/vela.ini --system-config "
                 "Ethos_U55_High_End_Embedded --memory-mode Shared_Sram"},
    .unparsed = true,
    .run = run,
});

} // namespace
} // namespace carina::compat
