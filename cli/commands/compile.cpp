#include "pipeline/compile.hpp"

#include "cli/pipeline_flags.hpp"
#include "cli/summary.hpp"
#include "cli/threads.hpp"
#include "host/log.hpp"
#include "host/names.hpp"
#include "pipeline/schedule_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace carina::cli {
namespace {

namespace fs = std::filesystem;

/// The pipeline's exports that name an output, and those that the flags ask for.
std::vector<Export> exports_of(const Pipeline& pipeline, const Arguments& arguments) {
    std::vector<Export> exports = pipeline.exports;
    std::erase_if(exports, [](const Export& entry) { return entry.output.empty(); });
    for (const std::string& path : arguments.list("--report")) {
        const std::string extension = lower_case(fs::path(path).extension().string());
        const std::string name = extension.empty() ? "" : extension.substr(1);
        if (std::ranges::count(pipeline.catalogue.names(Kind::Exporter), name) == 0) {
            throw Error(fmt::format("--report {}: the extension names the format, and no exporter "
                                    "is named '{}'; use .json or .html",
                                    path, name));
        }
        exports.push_back({pipeline.exporter(name), path});
    }
    if (arguments.has("--emit-cpp")) {
        exports.push_back({pipeline.exporter("cpp"), arguments.text("--emit-cpp")});
    }
    return exports;
}

CompileOptions options_of(const Arguments& arguments) {
    CompileOptions options;
    if (arguments.has("--schedule")) {
        options.schedule = read_yaml(arguments.text("--schedule"), largest_schedule_bytes);
    }
    for (const std::string& stage : arguments.list("--dump")) {
        options.dump_stages.push_back(
            stage_names()[flag_value(stage, "--dump").choice(stage_names())]);
    }
    options.dump = [](const std::string& stage, const std::string& text) {
        fmt::print("# {}\n{}", stage, text);
    };
    return options;
}

std::string output_path(const Arguments& arguments, const Compilation& compilation) {
    const fs::path named = arguments.text("--output");
    std::error_code error;
    const bool folder = !named.has_filename() || fs::is_directory(named, error);
    return folder ? named / (compilation.model_name + "_carina." + compilation.format) : named;
}

ExitCode run(const Arguments& arguments) {
    Pipeline pipeline = load_pipeline(pipeline_request(arguments));
    if (arguments.has("--quantised-io")) {
        pipeline.passes.insert(pipeline.passes.begin(), pipeline.find(Kind::Pass, "quantised-io"));
    }
    if (!pipeline.output_format) {
        pipeline.output_format = format_named_by(arguments.text("--output"), pipeline.catalogue);
    }
    const std::vector<Export> exports = exports_of(pipeline, arguments);
    const CompileOptions options = options_of(arguments);
    const ModelFile model = read_source_model(arguments.text("MODEL"), pipeline);

    const Compilation compilation = compile(model, pipeline, options);

    std::vector<FileToWrite> files{{output_path(arguments, compilation), compilation.file}};
    if (arguments.has("--save-schedule")) {
        files.push_back(
            {arguments.text("--save-schedule"), bytes_of(schedule_text(compilation, model.graph))});
    }
    for (const Export& request : exports) {
        std::ranges::move(run_export(compilation, pipeline, request), std::back_inserter(files));
    }
    write_files(files);

    for (const std::string& note : compilation.graph.notes) {
        log::warning(note);
    }
    if (!arguments.has("--quiet")) {
        fmt::print("{}", summary(compilation));
        for (const FileToWrite& file : files) {
            fmt::print("Wrote {}\n", file.path);
        }
    }
    return Success;
}

const Registration registration({
    .name = "compile",
    .summary = "Compile a quantised .tflite or .tosa model for a board's NPU.",
    .examples = {"carina compile model.tflite --board himax-we2",
                 "carina compile model.tflite --sram-budget 384KiB --report report.html",
                 "carina compile model.tflite --pipeline size --set architecture.macs=256"},
    .flags = with_pipeline_flags({
        {"MODEL", "FILE", "The model to compile.", Count::Required},
        {"-o,--output", "PATH",
         "A .tflite, an .npz for raw output, or a folder (default: <model>_carina.*, here)."},
        {"--sram-budget", "SIZE", "A hard limit, such as 384KiB: over it, no file is written."},
        {"--report", "FILE", "Also write a .json or .html report.", Count::Repeated},
        {"--emit-cpp", "FOLDER", "Also write C++ sources for the firmware."},
        {"--quantised-io", "", "Drop the conversions from float inputs and to float outputs."},
        {"--save-schedule", "FILE", "Write the scheduler's decisions as YAML."},
        {"--schedule", "FILE", "Use saved decisions instead of the scheduler."},
        {"--dump", "STAGE", "Print one of: " + listed(stage_names()) + ".", Count::Repeated},
        input_shape_flag(),
        jobs_flag(),
    }),
    .run = run,
});

} // namespace
} // namespace carina::cli
