#include "cli/depfile.hpp"
#include "cli/parser.hpp"
#include "cli/pipeline_flags.hpp"
#include "cli/python.hpp"
#include "cli/summary.hpp"
#include "cli/threads.hpp"
#include "host/log.hpp"
#include "host/names.hpp"
#include "pipeline/advice.hpp"
#include "pipeline/exports.hpp"
#include "pipeline/schedule_file.hpp"
#include "pipeline/several.hpp"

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
    for (const std::string language : {"cpp", "c"}) {
        if (arguments.has("--emit-" + language)) {
            exports.push_back({pipeline.exporter(language), arguments.text("--emit-" + language)});
        }
    }
    return exports;
}

CompileOptions options_of(const Arguments& arguments) {
    CompileOptions options{.looks_further = !arguments.has("--quiet")};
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

bool names_folder(const fs::path& path) {
    std::error_code error;
    return !path.has_filename() || fs::is_directory(path, error);
}

/// With several models, the output is always a folder.
std::string output_path(const Arguments& arguments, const Compilation& compilation) {
    const fs::path named = arguments.text("--output");
    return names_folder(named) || arguments.list("MODEL").size() > 1
               ? named / (compilation.model_name + "_carina." + compilation.format)
               : named;
}

/// "--set kws:KEY=VALUE" is for the model kws alone.
Arguments arguments_for(const std::string& path, Arguments arguments) {
    std::vector<std::string> names;
    for (const std::string& model : arguments.list("MODEL")) {
        names.push_back(fs::path(model).stem());
    }
    std::vector<std::string> own;
    for (const std::string& setting : arguments.list("--set")) {
        const size_t colon = setting.substr(0, setting.find('=')).rfind(':');
        const std::string name = setting.substr(0, colon);
        if (colon != std::string::npos && std::ranges::count(names, name) == 0) {
            throw Error(fmt::format("--set {}: no model is named '{}'{}", setting, name,
                                    suggest(name, names)));
        }
        if (colon == std::string::npos || name == fs::path(path).stem()) {
            own.push_back(setting.substr(colon + 1));
        }
    }
    arguments.values["--set"] = own;
    return arguments;
}

/// C sources have no interpreter beside them, and convert from and to float themselves.
Member member_of(const std::string& path, const Arguments& arguments) {
    PipelineRequest request = pipeline_request(arguments_for(path, arguments));
    const Node document = overlay(request);
    const auto emits = [&](const std::string& language) {
        const Node* exporters = document.find("exporters");
        const Node* entry = exporters != nullptr ? exporters->find(language) : nullptr;
        return arguments.has("--emit-" + language) ||
               (entry != nullptr && entry->find("output") != nullptr);
    };
    if (emits("c") && !emits("cpp")) {
        request.overrides.insert(request.overrides.begin(), {"runtime", "driver", "--emit-c"});
    }
    Pipeline pipeline = load_pipeline(request);
    if (arguments.has("--quantised-io") || emits("c")) {
        pipeline.passes.insert(pipeline.passes.begin(), pipeline.find(Kind::Pass, "quantised-io"));
    }
    if (!pipeline.output_format) {
        pipeline.output_format = format_named_by(arguments.text("--output"), pipeline.catalogue);
    }
    return {.pipeline = std::move(pipeline)};
}

void check_models(const std::vector<std::string>& paths, const Arguments& arguments) {
    if (paths.empty()) {
        throw UsageError("MODEL is required\nSee `carina compile --help`.");
    }
    const fs::path output = arguments.text("--output");
    if (paths.size() > 1 && output.has_extension() && !names_folder(output)) {
        throw UsageError("with several models, --output names a folder");
    }
    if (paths.size() > 1 && arguments.has("--schedule")) {
        throw UsageError("--schedule is for one model");
    }
}

std::vector<FileToWrite> files_of(const std::vector<Compilation>& results,
                                  const std::vector<Member>& members,
                                  const std::vector<Export>& exports, const Arguments& arguments) {
    std::vector<FileToWrite> files;
    for (size_t i = 0; i < results.size(); ++i) {
        files.push_back({output_path(arguments, results[i]), results[i].file});
        if (const std::string path = arguments.text("--save-schedule");
            arguments.has("--save-schedule")) {
            files.push_back(
                {results.size() > 1 ? path_for_model(path, results[i].model_name) : path,
                 bytes_of(schedule_text(results[i], members[i].model.graph))});
        }
    }
    for (const Export& request : exports) {
        std::ranges::move(run_export(results, members.front().pipeline, request, infer_in_python),
                          std::back_inserter(files));
    }
    if (arguments.has("--depfile")) {
        files.push_back({arguments.text("--depfile"), bytes_of(depfile_text(files))});
    }
    return files;
}

ExitCode run(const Arguments& arguments) {
    const std::vector<std::string> paths = arguments.list("MODEL");
    check_models(paths, arguments);
    std::vector<Member> members;
    for (const std::string& path : paths) {
        members.push_back(member_of(path, arguments));
    }
    const std::vector<Export> exports = exports_of(members.front().pipeline, arguments);
    const CompileOptions options = options_of(arguments);
    for (size_t i = 0; i < paths.size(); ++i) {
        members[i].model = read_source_model(paths[i], members[i].pipeline);
    }

    std::vector<Compilation> results;
    if (members.size() > 1) {
        results = compile_together(members, options);
    } else {
        results.push_back(compile(members[0].model, members[0].pipeline, options));
    }
    for (size_t i = 0; i < results.size() && (!arguments.has("--quiet") || !exports.empty()); ++i) {
        results[i].advice = advice_for(results[i], members[i].pipeline);
    }

    const std::vector<FileToWrite> files = files_of(results, members, exports, arguments);
    write_files(files);

    for (const Compilation& result : results) {
        for (const std::string& note : result.graph.notes) {
            log::warning(results.size() > 1 ? result.model_name + ": " + note : note);
        }
    }
    if (!arguments.has("--quiet")) {
        fmt::print("{}", summary(results));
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
                 "carina compile model.tflite --pipeline size --set architecture.macs=256",
                 "carina compile wake.tflite detect.tflite --resident auto --emit-c generated"},
    .flags = with_pipeline_flags({
        {"MODEL", "FILE", "The model to compile, or several that are to share one arena.",
         Count::List},
        {"-o,--output", "PATH",
         "A .tflite, an .npz for raw output, or a folder (default: <model>_carina.*, here)."},
        {"--sram-budget", "SIZE", "A hard limit, such as 384KiB: over it, no file is written."},
        {"--resident", "SIZE|auto", "Keep so much of the constants in SRAM between inferences."},
        {"--separate-io", "",
         "Keep inputs and outputs outside the arena, where the firmware has them."},
        {"--max-time", "TIME", "Fail if the NPU's modelled time is longer, such as 20ms."},
        {"--max-flash", "SIZE", "Fail if the compiled model is larger."},
        {"--max-cpu-operators", "N", "Fail if more operators stay on the CPU."},
        {"--max-arena", "SIZE", "A hard limit on the whole arena, with the runtime's share."},
        {"--report", "FILE", "Also write a .json or .html report.", Count::Repeated},
        {"--emit-cpp", "FOLDER", "Also write C++ sources for firmware with TFLite Micro."},
        {"--emit-c", "FOLDER", "Also write C sources that need only Arm's driver."},
        {"--depfile", "FILE", "List the files that were read, for Make or Ninja."},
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
