#include "study/judging.hpp"

#include "host/names.hpp"
#include "pipeline/estimate.hpp"
#include "pipeline/sections.hpp"
#include "reporting/text.hpp"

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
    const Chip chip = pipeline.target().chip;
    if (chip.name != subject.file.chip.name) {
        subject.warnings.push_back(fmt::format(
            "the file is for the {} and {} has an {}; the file's chip is timed, with that board's "
            "memories",
            subject.file.chip.name, pipeline.board, chip.name));
    }
    const std::optional<Annotations>& notes = subject.file.annotations;
    if (notes && notes->mode != carina::name_of(pipeline.memory.mode)) {
        subject.warnings.push_back(
            fmt::format("the file was compiled for the memory mode {}, and is timed in {}",
                        notes->mode, carina::name_of(pipeline.memory.mode)));
    }
}

double sum_of(const std::array<double, purpose_count>& bytes) {
    double sum = 0;
    for (const double part : bytes) {
        sum += part;
    }
    return sum;
}

Cell share_of(double part, double whole) {
    return whole > 0 ? Cell(part / whole) : Cell();
}

Table layer_table(const Estimate& estimate, const Chip& chip) {
    Table table{"layers",
                "Layers",
                {{"", "Cycles", Style::Count},
                 {"", "Share", Style::Share},
                 {"", "MAC use", Style::Share},
                 {"", "Main cause"},
                 {"", "Read", Style::Count},
                 {"", "Written", Style::Count},
                 {"", "Jobs", Style::Count},
                 {"", "Type"},
                 {"", "Layer", Style::Layer}}};
    for (const LayerEstimate& layer : estimate.layers) {
        double read = 0;
        double written = 0;
        for (size_t memory = 0; memory < memory_count; ++memory) {
            read += sum_of(layer.traffic.read[memory]);
            written += sum_of(layer.traffic.written[memory]);
        }
        table.rows.push_back(
            {layer.cycles, share_of(layer.cycles, estimate.cycles),
             share_of(static_cast<double>(layer.operations), layer.cycles * chip.macs_per_cycle),
             std::string(carina::name_of(main_cause(layer))), read, written,
             static_cast<double>(layer.jobs), layer.type, layer.name});
    }
    return table;
}

Table cause_table(const LayerEstimate& total) {
    Table table{"causes",
                "Where the cycles go",
                {{"", "Cause"}, {"", "Cycles", Style::Count}, {"", "Share", Style::Share}}};
    for (size_t cause = 0; cause < cause_count; ++cause) {
        if (const double cycles = total.cycles_by_cause[cause]; cycles >= 0.5) {
            table.rows.push_back({std::string(carina::name_of(static_cast<Cause>(cause))), cycles,
                                  share_of(cycles, total.cycles)});
        }
    }
    return table;
}

Table traffic_table(const Traffic& traffic, const MemorySystem& system) {
    Table table{"traffic",
                "Bytes moved",
                {{"", "Memory", Style::Group},
                 {"", "Port", Style::Group},
                 {"", "Purpose"},
                 {"", "Read", Style::Count},
                 {"", "Written", Style::Count}}};
    for (size_t index = 0; index < memory_count; ++index) {
        const auto memory = static_cast<Memory>(index);
        const std::string port =
            memory == Memory::Internal
                ? "in the NPU"
                : fmt::format("axi{} ({})", system.port_index(memory), system.port(memory).kind);
        for (size_t purpose = 0; purpose < purpose_count; ++purpose) {
            if (traffic.read[index][purpose] + traffic.written[index][purpose] > 0) {
                table.rows.push_back({std::string(name_of(memory)), port,
                                      std::string(carina::name_of(static_cast<Purpose>(purpose))),
                                      traffic.read[index][purpose],
                                      traffic.written[index][purpose]});
            }
        }
    }
    return table;
}

} // namespace

std::optional<int64_t> Subject::cpu_operators() const {
    return file.model ? std::optional(std::ssize(file.model->operators) - std::ssize(file.calls))
                      : std::nullopt;
}

std::optional<int64_t> Subject::sram_bytes() const {
    if (!file.model) {
        return std::nullopt;
    }
    if (pipeline.memory.sram() == Memory::Arena) {
        return planned_arena_bytes(*file.model);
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
    return make_estimate(choice, target(), traces, file.annotations);
}

Subject open_subject(const std::string& path, PipelineRequest request,
                     const std::optional<Annotations>& rival) {
    const bool board_given = !request.board.empty();
    PipelineRequest with_board = request;
    with_board.board = board_given ? request.board : PipelineRequest{}.board;
    Subject subject{.file = open_compiled(path, load_catalogue(overlay(with_board)))};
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

Subject subject_of(const Bytes& compiled, const Pipeline& pipeline) {
    Subject subject{.file = open_compiled(compiled, pipeline.catalogue), .pipeline = pipeline};
    subject.traces = traces_of(*subject.file.decoder, subject.file.calls);
    return subject;
}

Cause main_cause(const LayerEstimate& layer) {
    return static_cast<Cause>(std::ranges::max_element(layer.cycles_by_cause) -
                              layer.cycles_by_cause.begin());
}

LayerEstimate total_of(const Estimate& estimate) {
    LayerEstimate total{.cycles = estimate.cycles};
    for (const LayerEstimate& layer : estimate.layers) {
        for (size_t cause = 0; cause < cause_count; ++cause) {
            total.cycles_by_cause[cause] += layer.cycles_by_cause[cause];
        }
        for (size_t memory = 0; memory < memory_count; ++memory) {
            for (size_t purpose = 0; purpose < purpose_count; ++purpose) {
                total.traffic.read[memory][purpose] += layer.traffic.read[memory][purpose];
                total.traffic.written[memory][purpose] += layer.traffic.written[memory][purpose];
            }
        }
        total.operations += layer.operations;
        total.jobs += layer.jobs;
    }
    return total;
}

Report report_of(const Subject& subject, const Estimate& estimate, const std::string& path) {
    const MemorySystem& memory = subject.pipeline.memory;
    const LayerEstimate total = total_of(estimate);
    const std::string time =
        memory.clock_hz > 0
            ? fmt::format(", {:.3f} ms at {:g} MHz", estimate.cycles / memory.clock_hz * 1e3,
                          memory.clock_hz / 1e6)
            : "";
    Report report{
        .title = fmt::format("{} on {} ({}, {})", path, subject.pipeline.board,
                             subject.file.chip.name, carina::name_of(memory.mode)),
        .tables = {layer_table(estimate, subject.file.chip), traffic_table(total.traffic, memory),
                   cause_table(total)},
        .notes = {fmt::format("Total: {} cycles{}, by the {} model.",
                              reporting::count_text(estimate.cycles), time, estimate.model),
                  modelled_note}};
    if (subject.cpu_operators() > 0) {
        report.notes.back() += fmt::format(" This file has {}.", *subject.cpu_operators());
    }
    return report;
}

} // namespace carina::study
