#include "study/comparison.hpp"

#include "host/names.hpp"
#include "pipeline/compile.hpp"
#include "pipeline/schedule_file.hpp"
#include "study/batch.hpp"
#include "study/judging.hpp"
#include "study/measured.hpp"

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

/// A file that cannot be read is left to fail in each of its cases, as what its name suggests.
bool is_already_compiled(const Network& network) {
    try {
        return !open_compiled(network.path).calls.empty();
    } catch (const Error&) {
        return lower_case(network.path).ends_with(".bin");
    }
}

/// The shapes of a model's inputs and outputs; empty for any other file.
std::vector<std::vector<int>> interface_of(const Network& network) {
    std::vector<std::vector<int>> shapes;
    try {
        const Graph graph = read_model(read_file(network.path), network.path, {}).graph;
        for (const auto* ends : {&graph.inputs, &graph.outputs}) {
            for (const TensorId id : *ends) {
                // Raw output gives every tensor six axes.
                std::erase(shapes.emplace_back(graph.tensors[id].shape), 1);
            }
        }
    } catch (const Error&) {
        return {};
    }
    return shapes;
}

/// `compare a.tflite b.tflite` means A against B, if B is a compiled form of the same network.
/// Measurements name each file as a network, so with them it stays one.
Experiment with_rivals_as_variants(Experiment experiment) {
    const auto rivals = std::span(experiment.networks).subspan(1);
    const auto is_rival = [&](const Network& other) {
        return is_already_compiled(other) &&
               interface_of(other) == interface_of(experiment.networks[0]);
    };
    if (experiment.measured.empty() && std::ranges::all_of(rivals, is_rival)) {
        for (const Network& rival : rivals) {
            experiment.variants.push_back({.name = rival.name, .compiled = rival.path});
        }
        experiment.networks.resize(1);
    }
    return experiment;
}

/// A network that is already compiled is timed as it is, in place of whatever would compile it.
std::vector<Variant> variants_of(const Experiment& experiment, const Network& network,
                                 Comparison& comparison) {
    std::vector<Variant> variants = experiment.variants;
    if (!is_already_compiled(network)) {
        return variants;
    }
    if (std::erase_if(variants, [](const Variant& variant) { return variant.compiled.empty(); }) >
        1) {
        comparison.warnings.push_back(
            network.path +
            " is compiled already, so it is timed as it is; give its source to compile variants");
    }
    variants.insert(variants.begin(), {.name = variants.empty() ? "as compiled" : network.name,
                                       .compiled = network.path});
    return variants;
}

/// Where no board is given, files are timed on that of the variants which are compiled here, or
/// else on the one that a file of Carina's among them names.
Subject open_file(const Network& network, const Variant& variant,
                  const std::vector<Variant>& rivals, PipelineRequest request) {
    std::optional<Annotations> notes;
    for (const Variant& rival : rivals) {
        if (request.board.empty() && rival.compiled.empty()) {
            request.board = rival.board.empty() ? PipelineRequest{}.board : rival.board;
        } else if (request.board.empty() && !notes) {
            try {
                notes = open_compiled(path_for(rival.compiled, network)).annotations;
            } catch (const Error&) {
                continue; // Its own case reports that.
            }
        }
    }
    return open_subject(path_for(variant.compiled, network), request, notes);
}

Subject compile_variant(const Network& network, const Variant& variant,
                        const PipelineRequest& request, Case& result) {
    const Pipeline pipeline = load_pipeline(with_a_board(request));
    CompileOptions options;
    if (variant.searches()) {
        result.searched_with = pipeline;
    } else {
        options.schedule = read_yaml(path_for(variant.schedule, network), largest_schedule_bytes);
    }
    const Compilation compilation =
        compile(read_source_model(network.path, pipeline), pipeline, options);
    if (compilation.binary.calls.empty()) {
        throw Error("nothing in this model runs on the NPU, so there is nothing to time");
    }
    return subject_of(compilation, pipeline);
}

void judge(const Subject& subject, const std::vector<std::string>& judges, Case& result) {
    std::vector<Estimate> estimates;
    for (const std::string& name : judges) {
        estimates.push_back(subject.estimate(name));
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

Comparison compare(const Experiment& given) {
    const Experiment experiment = with_rivals_as_variants(given);
    Comparison comparison{.judges = experiment.judges};
    std::vector<std::vector<Variant>> variants;
    std::vector<std::pair<size_t, size_t>> work; // The network and the variant of each case.
    std::vector<std::string> labels;
    for (const Network& network : experiment.networks) {
        std::vector<Case>& cases = comparison.networks.emplace_back();
        for (const Variant& variant :
             variants.emplace_back(variants_of(experiment, network, comparison))) {
            work.emplace_back(variants.size() - 1, cases.size());
            cases.push_back({.network = network.name, .variant = variant.name});
            labels.push_back(network.name + ", " + variant.name);
        }
    }
    if (!experiment.measured.empty()) {
        attach_measurements(experiment, comparison);
    }
    const std::vector<std::string> errors = run_batch(labels, [&](size_t index) {
        const auto [row, column] = work[index];
        const Network& network = experiment.networks[row];
        const Variant& variant = variants[row][column];
        const PipelineRequest request = experiment.request_of(variant);
        Case& result = comparison.networks[row][column];
        judge(variant.compiled.empty() ? compile_variant(network, variant, request, result)
                                       : open_file(network, variant, variants[row], request),
              experiment.judges, result);
    });
    for (size_t index = 0; index < work.size(); ++index) {
        Case& result = comparison.networks[work[index].first][work[index].second];
        result.error = errors[index];
        for (const std::string& warning : result.warnings) {
            comparison.warnings.push_back(labels[index] + ": " + warning);
        }
    }
    return comparison;
}

} // namespace carina::study
