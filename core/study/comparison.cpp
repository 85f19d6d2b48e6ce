#include "study/comparison.hpp"

#include "host/names.hpp"
#include "pipeline/compile.hpp"
#include "pipeline/schedule_file.hpp"
#include "study/batch.hpp"
#include "study/judging.hpp"
#include "study/measured.hpp"
#include "tflite/tflite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace carina::study {
namespace {

std::string stem_of(const std::string& path) {
    return std::filesystem::path(path).stem();
}

std::string path_for(std::string pattern, const Network& network) {
    constexpr std::string_view mark = "{network}";
    const std::string name = stem_of(network.path);
    for (size_t at = pattern.find(mark); at != std::string::npos;
         at = pattern.find(mark, at + name.size())) {
        pattern.replace(at, mark.size(), name);
    }
    return pattern;
}

/// A file that cannot be read is left to fail as a source, in each of its cases.
bool is_already_compiled(const Network& network) {
    try {
        const Bytes bytes = read_file(network.path);
        return bytes.text().starts_with("COP") || is_compiled(read_tflite(bytes), {});
    } catch (const Error&) {
        return false;
    }
}

/// A network that is already compiled is timed as it is, in place of whatever would compile it.
std::vector<Variant> variants_of(const Experiment& experiment, const Network& network) {
    std::vector<Variant> variants = experiment.variants;
    if (is_already_compiled(network)) {
        std::erase_if(variants, [](const Variant& variant) { return variant.compiled.empty(); });
        variants.insert(variants.begin(), {.name = "as compiled", .compiled = network.path});
    }
    return variants;
}

Subject make_subject(const Experiment& experiment, const Network& network, const Variant& variant,
                     Case& result) {
    PipelineRequest request = experiment.request_of(variant);
    const bool all_compiled = std::ranges::none_of(
        experiment.variants, [](const Variant& other) { return other.compiled.empty(); });
    // Beside a variant that is compiled here, a file is timed on the same board.
    if (request.board.empty() && !all_compiled && variant.compiled != network.path) {
        request.board = PipelineRequest{}.board;
    }
    if (!variant.compiled.empty()) {
        return open_subject(path_for(variant.compiled, network), request);
    }
    const Pipeline pipeline = load_pipeline(request);
    CompileOptions options;
    if (variant.searches()) {
        result.searched_with = pipeline;
    } else {
        options.schedule = read_yaml(path_for(variant.schedule, network), largest_schedule_bytes);
    }
    const Compilation compilation =
        compile(read_source_model(network.path, pipeline.catalogue), pipeline, options);
    if (compilation.binary.calls.empty()) {
        throw Error("nothing in this model runs on the NPU, so there is nothing to time");
    }
    return subject_of(compilation.file, pipeline);
}

void judge(const Subject& subject, const std::vector<std::string>& judges, Case& result) {
    std::vector<Estimate> estimates;
    for (const std::string& name : judges) {
        estimates.push_back(subject.estimate(name));
        estimates.back().activities = {};
    }
    result.estimates = std::move(estimates);
    result.board = subject.pipeline.board;
    result.chip = subject.file.chip.name;
    result.clock_hz = subject.pipeline.memory.clock_hz;
    result.names_layers = subject.file.annotations.has_value();
    result.sram_bytes = subject.sram_bytes();
    result.cpu_operators = subject.cpu_operators();
    result.warnings = subject.warnings;
}

/// The case that a row of measurements is for, or null.
Case* case_of(const Measurement& row, const Experiment& experiment, Comparison& comparison) {
    const std::string file = std::filesystem::path(row.network).filename();
    const auto named = [&](const Network& network) {
        const std::string name = lower_case(network.name);
        return name == lower_case(row.network) || name == lower_case(file) ||
               name == lower_case(stem_of(file));
    };
    auto network = std::ranges::find(experiment.networks, row.network, &Network::name);
    if (network == experiment.networks.end()) {
        network = std::ranges::find_if(experiment.networks, named);
    }
    if (network == experiment.networks.end()) {
        return nullptr;
    }
    std::vector<Case>& cases = comparison.networks[network - experiment.networks.begin()];
    if (row.variant.empty() && cases.size() > 1) {
        throw Error(fmt::format("{}: this row names no variant, and {} has {}; add a column "
                                "'variant' with a name such as '{}'",
                                row.where, network->name, cases.size(), cases[0].variant));
    }
    const auto found = std::ranges::find_if(cases, [&](const Case& entry) {
        return row.variant.empty() || lower_case(entry.variant) == lower_case(row.variant);
    });
    return found == cases.end() ? nullptr : &*found;
}

/// Several rows for one case are several runs, and count as their mean.
void attach_measurements(const Experiment& experiment, Comparison& comparison) {
    std::map<Case*, int> runs;
    for (const Measurement& row : read_measurements(experiment.measured)) {
        if (Case* entry = case_of(row, experiment, comparison)) {
            const double mean = entry->measured_cycles.value_or(0);
            entry->measured_cycles = mean + (row.cycles - mean) / ++runs[entry];
        } else {
            comparison.warnings.push_back(
                fmt::format("{}: no case is '{}'{}, so the row is left out", row.where, row.network,
                            row.variant.empty() ? "" : " as '" + row.variant + "'"));
        }
    }
    if (runs.empty()) {
        const Case& first = comparison.networks[0][0];
        throw Error(fmt::format("{}: no row is for a case of this comparison; the first case is "
                                "the network '{}' with the variant '{}'",
                                experiment.measured, first.network, first.variant));
    }
}

} // namespace

bool Comparison::all_ran() const {
    return std::ranges::all_of(networks, [](const std::vector<Case>& cases) {
        return std::ranges::all_of(cases, &Case::ran);
    });
}

Comparison compare(const Experiment& experiment) {
    struct Work {
        const Network* network;
        Variant variant;
        Case* result;
    };
    Comparison comparison{.judges = experiment.judges};
    comparison.networks.resize(experiment.networks.size());
    std::vector<Work> work;
    std::vector<std::string> labels;
    for (size_t index = 0; index < experiment.networks.size(); ++index) {
        const Network& network = experiment.networks[index];
        const std::vector<Variant> variants = variants_of(experiment, network);
        std::vector<Case>& cases = comparison.networks[index];
        cases.reserve(variants.size());
        for (const Variant& variant : variants) {
            cases.push_back({.network = network.name, .variant = variant.name});
            work.push_back({&network, variant, &cases.back()});
            labels.push_back(network.name + ", " + variant.name);
        }
    }
    if (!experiment.measured.empty()) {
        attach_measurements(experiment, comparison);
    }
    const std::vector<std::string> errors = run_batch(labels, [&](size_t index) {
        const auto& [network, variant, result] = work[index];
        judge(make_subject(experiment, *network, variant, *result), experiment.judges, *result);
    });
    for (size_t index = 0; index < work.size(); ++index) {
        work[index].result->error = errors[index];
        for (const std::string& warning : work[index].result->warnings) {
            comparison.warnings.push_back(labels[index] + ": " + warning);
        }
    }
    return comparison;
}

} // namespace carina::study
