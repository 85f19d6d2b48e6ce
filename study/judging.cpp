#include "study/judging.hpp"

#include "host/names.hpp"
#include "pipeline/estimate.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::study {
namespace {

/// The default board if it has that kind of chip, else the first shipped one that has.
std::string board_for(const Chip& chip) {
    std::vector<std::string> boards = shipped_names("board");
    boards.insert(boards.begin(), PipelineRequest{}.board);
    for (const std::string& board : boards) {
        if (overlay({.board = board}).at("architecture").at("use").text() == chip.family) {
            return board;
        }
    }
    throw Error(fmt::format("no shipped board has an {}; give one with --board", chip.family));
}

void choose_board(Subject& subject, PipelineRequest& request,
                  const std::optional<Annotations>& notes) {
    if (notes && !notes->mode.empty()) {
        request.overrides.insert(request.overrides.begin(),
                                 {"memory.mode", yaml_scalar(notes->mode), "the compiled file"});
    }
    if (notes && std::ranges::count(shipped_names("board"), lower_case(notes->board)) > 0) {
        request.board = notes->board;
        if (notes->own_figures) {
            subject.warnings.push_back(fmt::format(
                "the file was compiled with a clock or ports other than those of the shipped {}, "
                "on which it is timed; give the same --board and --set to time it as compiled",
                notes->board));
        }
        return;
    }
    request.board = board_for(subject.file.chip);
    subject.warnings.push_back(fmt::format(
        "{}, so it is timed on {}; choose another with --board",
        notes ? fmt::format("the file's board, '{}', is not a shipped one", notes->board)
              : "the file does not name its board",
        request.board));
}

void check_board(Subject& subject) {
    const Pipeline& pipeline = subject.pipeline;
    subject.warnings.insert(subject.warnings.end(), pipeline.notes.begin(), pipeline.notes.end());
    const Chip chip = pipeline.target().chip;
    if (chip.name != subject.file.chip.name) {
        subject.warnings.push_back(fmt::format(
            "the file is for the {} and {} has an {}; the file's chip is timed, with that board's "
            "memories",
            subject.file.chip.name, pipeline.board, chip.name));
    }
    const std::optional<Annotations>& notes = subject.file.annotations;
    if (notes && notes->mode != name_of(pipeline.memory.mode)) {
        subject.warnings.push_back(
            fmt::format("the file was compiled for the memory mode {}, and is timed in {}",
                        notes->mode, name_of(pipeline.memory.mode)));
    }
}

/// A layer's first event may be a transfer that starts many layers ahead, so this goes by its jobs.
Estimate in_running_order(Estimate estimate) {
    std::vector<bool> placed(estimate.layers.size());
    std::vector<LayerEstimate> layers;
    const auto place = [&](size_t layer) {
        if (!placed[layer]) {
            placed[layer] = true;
            layers.push_back(std::move(estimate.layers[layer]));
        }
    };
    for (const Activity& activity : estimate.activities) {
        if (!activity.transfer) {
            place(activity.layer);
        }
    }
    for (size_t layer = 0; layer < placed.size(); ++layer) {
        place(layer);
    }
    return {.model = estimate.model, .cycles = estimate.cycles, .layers = std::move(layers)};
}

} // namespace

Target Subject::target() const {
    Target target{file.chip, pipeline.memory};
    const Annotations notes = file.annotations.value_or(Annotations{});
    target.memory.resident_commands = notes.resident_commands;
    target.memory.regions = notes.regions;
    for (MemoryRegion& region : target.memory.regions) {
        const auto* own =
            std::ranges::find(pipeline.memory.regions, region.name, &MemoryRegion::name);
        region.port = own == pipeline.memory.regions.end() ? std::nullopt : own->port;
    }
    return target;
}

std::optional<int64_t> Subject::cpu_operators() const {
    return file.model ? std::optional(cpu_operator_count(file)) : std::nullopt;
}

std::optional<int64_t> Subject::sram_bytes() const {
    if (!file.model) {
        return std::nullopt;
    }
    if (pipeline.memory.sram() == Memory::Arena) {
        int64_t bytes = planned_arena_bytes(*file.model);
        for (const CallRegion& region : file.calls.front().regions) {
            bytes -= region.constants.empty() ? region.size_bytes : 0;
        }
        return bytes;
    }
    return std::ranges::max(file.calls, {}, &Call::cache_bytes).cache_bytes;
}

Estimate Subject::estimate(const std::string& model) const {
    Choice choice = pipeline.catalogue.find(Kind::PerformanceModel, model, file.plugin);
    for (const Choice* configured : {&pipeline.guide, &pipeline.judge}) {
        if (configured->name() == choice.name()) {
            choice.options = configured->options;
        }
    }
    return in_running_order(make_estimate(choice, target(), traces, file.annotations));
}

PipelineRequest with_a_board(PipelineRequest request) {
    if (request.board.empty()) {
        request.board = PipelineRequest{}.board;
    }
    return request;
}

Subject open_subject(const std::string& path, PipelineRequest request,
                     const std::optional<Annotations>& rival) {
    const bool board_given = !request.board.empty();
    Subject subject{.file = open_compiled(path, load_catalogue(overlay(with_a_board(request))))};
    try {
        subject.traces = traces_of(*subject.file.decoder, subject.file.calls);
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", path, error.what()));
    }
    if (!board_given) {
        choose_board(subject, request, subject.file.annotations ? subject.file.annotations : rival);
    }
    subject.pipeline = load_pipeline(request);
    if (board_given) {
        check_board(subject);
    }
    return subject;
}

Subject subject_of(const Compilation& compiled, const Pipeline& pipeline) {
    Subject subject{
        .file = open_compiled(compiled.file, "compiled." + compiled.format, pipeline.catalogue),
        .pipeline = pipeline};
    subject.traces = traces_of(*subject.file.decoder, subject.file.calls);
    return subject;
}

} // namespace carina::study
