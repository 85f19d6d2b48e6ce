#include "cli/pipeline_flags.hpp"
#include "cli/report_flags.hpp"
#include "cli/threads.hpp"
#include "host/log.hpp"
#include "host/names.hpp"
#include "study/pages.hpp"

#include <algorithm>

namespace carina::cli {
namespace {

const std::vector<std::string> table_names{"totals",        "ratios", "guides",  "rankings",
                                           "disagreements", "errors", "failures"};

bool is_yaml(const std::string& path) {
    return lower_case(path).ends_with(".yaml") || lower_case(path).ends_with(".yml");
}

template <class T> void append(std::vector<T>& list, const std::vector<T>& more) {
    list.insert(list.end(), more.begin(), more.end());
}

/// The flags add networks, variants and settings to the file's, and replace its other keys.
study::Experiment experiment_of(const Arguments& arguments) {
    std::vector<std::string> paths = arguments.list("NETWORK");
    std::vector<std::string> files = arguments.list("--experiment");
    std::ranges::copy_if(paths, std::back_inserter(files), is_yaml);
    std::erase_if(paths, is_yaml);
    if (files.size() > 1) {
        throw Error("give one experiment, not " + listed(files));
    }
    study::Experiment experiment =
        files.empty() ? study::Experiment{} : study::read_experiment(files[0]);
    for (const std::string& path : paths) {
        append(experiment.networks, study::networks_at(path));
    }
    experiment.base.board = arguments.text("--board", experiment.base.board);
    append(experiment.base.overrides, pipeline_request(arguments).overrides);
    const std::vector<std::string> pipelines = arguments.list("--pipeline");
    for (const std::string& pipeline : pipelines) {
        if (pipelines.size() == 1) {
            experiment.base.pipeline = pipeline;
        } else {
            experiment.variants.push_back({.name = pipeline, .pipeline = pipeline});
        }
    }
    for (const std::string& text : arguments.list("--variant")) {
        experiment.variants.push_back(study::parse_variant(text));
    }
    for (auto [flag, names] :
         {std::pair("--guide", &experiment.guides), std::pair("--model", &experiment.judges)}) {
        *names = arguments.has(flag) ? arguments.list(flag) : *names;
    }
    experiment.measured = arguments.text("--measured", experiment.measured);
    return study::complete(std::move(experiment));
}

ExitCode compare(const Arguments& arguments) {
    const ReportOutput output(arguments);
    const size_t table =
        flag_value(arguments.text("--table", "totals"), "--table").choice(table_names);
    const auto layers = static_cast<size_t>(arguments.integer("--layers", 5, 0, 100000));
    const study::Comparison comparison = study::compare(experiment_of(arguments));
    for (const std::string& warning : comparison.warnings) {
        log::warning(warning);
    }
    const study::Report report = report_of(comparison, layers);
    output.emit(report, table_names[table], [&] { return page_of(report, comparison); });
    for (const auto& cases : comparison.networks) {
        for (const study::Case& entry : cases) {
            if (!entry.ran()) {
                log::error(entry.network + ", " + entry.variant + ": " + entry.error);
            }
        }
    }
    return comparison.all_ran() ? Success : Failure;
}

const Registration registration({
    .name = "compare",
    .summary = "A/B test pipelines, settings, schedules and compiled files under several models.",
    .examples = {"carina compare model.tflite --variant speed --variant size",
                 "carina compare models/ --board himax-we2 --guide analytic --guide roofline",
                 "carina compare models/ --variant 'old:output/{network}.tflite' --variant speed",
                 "carina compare model_carina.tflite --measured board.csv",
                 "carina compare experiment.yaml -o results.html -o results.csv"},
    .flags = with_report_flags({
        {"NETWORK", "PATH", "Models, compiled files, folders of them, or an experiment.",
         Count::List},
        {"--experiment", "FILE", "An experiment in YAML, to which the flags add."},
        {"--variant", "[NAME:]PARTS",
         "A pipeline, KEY=VALUE, board=NAME, schedule=FILE or a compiled file; join several with "
         "commas. In a path, {network} is the network's name. Ratios are to the first variant.",
         Count::Repeated},
        {"--guide", "MODEL", "Run each variant's search guided by this model.", Count::Repeated},
        {"--judge,--model", "MODEL", "A model that judges the results (default: all).",
         Count::Repeated},
        {"--measured", "FILE", "A CSV file of network, variant and cycles on your own board."},
        {"--board", "NAME|FILE", "The board of every variant that names none."},
        {"--pipeline", "NAME|FILE", "The same for the pipeline. Given twice, each is a variant.",
         Count::Repeated},
        {"--set", "KEY=VALUE", "Override one key for every variant.", Count::Repeated},
        {"--sram-budget", "SIZE", "A limit for every variant, such as 384KiB."},
        {"--layers", "N", "How many layers of each model's disagreement to list (default: 5)."},
        {"--table", "NAME", "The table that CSV holds: " + listed(table_names) + "."},
        input_shape_flag(),
        jobs_flag(),
    }),
    .run = compare,
});

} // namespace
} // namespace carina::cli
