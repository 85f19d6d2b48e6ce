#include "study/frontier.hpp"

#include "host/log.hpp"
#include "pipeline/compile.hpp"
#include "reporting/layers.hpp"
#include "reporting/text.hpp"
#include "study/batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>

namespace carina::study {
namespace {

constexpr const char *budget_key = "memory.sram_budget", *resident_key = "memory.resident";

using Overrides = std::vector<Override>;

/// `text` as one word of a POSIX shell.
std::string shell_word(const std::string& text) {
    const auto plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 ||
               std::string_view("_-+=.,/:@").find(letter) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, plain)) {
        return text;
    }
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? "'\\''" : std::string(1, letter);
    }
    return word + "'";
}

std::string flags_of(const Overrides& overrides) {
    std::string flags;
    for (const Override& setting : overrides) {
        flags += setting.key == budget_key ? " --sram-budget " + shell_word(setting.value)
                 : setting.key == resident_key
                     ? " --resident " + shell_word(setting.value)
                     : " --set " + shell_word(setting.key + "=" + setting.value);
    }
    return flags;
}

/// `request` with `more`, which replace its own settings of the same keys.
PipelineRequest with(PipelineRequest request, const Overrides& more) {
    for (const Override& setting : more) {
        std::erase_if(request.overrides,
                      [&](const Override& old) { return old.key == setting.key; });
        request.overrides.push_back(setting);
    }
    return request;
}

std::string command_of(const Frontier& frontier, const Overrides& more) {
    const PipelineRequest request = with(frontier.request, more);
    const bool usual = request.pipeline == PipelineRequest{}.pipeline;
    return fmt::format("carina compile {} --board {}{}{}",
                       shell_word((frontier.path.starts_with('-') ? "./" : "") + frontier.path),
                       shell_word(request.board),
                       usual ? "" : " --pipeline " + shell_word(request.pipeline),
                       flags_of(request.overrides));
}

/// What sets the scheduler's goal; nothing if it has no such option or has that goal already.
Overrides goal(const Pipeline& pipeline, const std::string& name) {
    const auto& specs = pipeline.scheduler.component->options;
    const auto spec = std::ranges::find(specs, "goal", &OptionSpec::name);
    if (spec == specs.end() || std::ranges::count(spec->choices, name) == 0 ||
        pipeline.scheduler.options.text("goal") == name) {
        return {};
    }
    return {{"scheduler.goal", name}};
}

/// Budgets from `least` up to below `most`. Time falls fastest near the least, so they are closest
/// together there.
std::vector<int64_t> ladder(int64_t least, int64_t most, int count) {
    constexpr double crowding = 1.5;
    constexpr int64_t kibibyte = 1024;
    const auto low = static_cast<double>(std::max({least, most / 64, int64_t{16}}));
    std::vector<int64_t> budgets;
    for (int step = 0; step < count; ++step) {
        const double along = std::pow(static_cast<double>(step) / count, crowding);
        const int64_t bytes = std::llround(low * std::pow(static_cast<double>(most) / low, along));
        const int64_t budget = round_up(bytes, step > 0 && bytes > 16 * kibibyte ? kibibyte : 16);
        if (budget < most && (budgets.empty() || budget > budgets.back())) {
            budgets.push_back(budget);
        }
    }
    return budgets;
}

class Explorer {
public:
    Explorer(const ModelFile& model, Frontier& frontier) : model_(model), frontier_(frontier) {}

    /// Adds the trials that compile to the points. A budget that is too small is no failure.
    void attempt(const std::vector<Overrides>& trials) {
        std::vector<std::string> labels;
        for (const Overrides& trial : trials) {
            labels.push_back(model_.name + flags_of(trial));
        }
        std::vector<std::optional<Point>> points(trials.size());
        std::vector<std::exception_ptr> refusals(trials.size());
        const std::vector<std::string> errors = run_batch(labels, [&](size_t index) {
            try {
                points[index] = point_of(trials[index]);
            } catch (const BudgetError&) {
                refusals[index] = std::current_exception();
            } catch (const Error&) {
                refusals[index] = std::current_exception();
                throw;
            }
        });
        for (size_t index = 0; index < trials.size(); ++index) {
            if (points[index]) {
                frontier_.points.push_back(*points[index]);
            } else if (!errors[index].empty()) {
                frontier_.failures.push_back(labels[index] + ": " + errors[index]);
            }
        }
        if (frontier_.points.empty()) {
            refusals[0] ? std::rethrow_exception(refusals[0]) : throw Error(errors[0]);
        }
        frontier_.cpu_operators = cpu_operators_;
    }

private:
    Point point_of(const Overrides& trial) {
        const Compilation result = compile(model_, load_pipeline(with(frontier_.request, trial)));
        if (result.binary.calls.empty()) {
            throw Error("nothing in this model runs on the NPU, so there is nothing to explore");
        }
        cpu_operators_ = reporting::cpu_operator_count(result);
        return {trial, result.sram_bytes() + result.resident_bytes(),
                static_cast<int64_t>(result.file.size()), std::round(result.estimate.cycles),
                result.resident_bytes()};
    }

    const ModelFile& model_;
    Frontier& frontier_;
    std::atomic<int64_t> cpu_operators_ = 0;
};

/// Of equal points, the one that was tried first stays.
void keep_unbeaten(std::vector<Point>& points) {
    std::ranges::stable_sort(
        points, {}, [](const Point& point) { return std::pair(point.sram_bytes, point.cycles); });
    std::vector<Point> kept;
    for (Point& point : points) {
        if (kept.empty() || point.cycles < kept.back().cycles) {
            kept.push_back(std::move(point));
        }
    }
    points = std::move(kept);
}

void add_resident_points(Explorer& explorer, Frontier& frontier, const Overrides& fastest) {
    const std::vector<Point> plain = frontier.points;
    std::vector<Overrides> trials;
    for (const int eighths : {1, 2, 4, 6, 8}) {
        const int64_t kibibytes = divide_up(plain.back().file_bytes * eighths / 8, 1024);
        trials.push_back(fastest);
        trials.back().push_back({resident_key, fmt::format("{}KiB", kibibytes)});
    }
    explorer.attempt(trials);
    keep_unbeaten(frontier.points);
    std::ranges::copy_if(frontier.points, std::back_inserter(frontier.resident_points),
                         [](const Point& point) { return point.resident_bytes > 0; });
    frontier.points = plain;
}

Table table_of(const Frontier& frontier, const std::vector<Point>& points) {
    Table table{"points",
                "",
                {{"", "SRAM", Style::Count},
                 {"sram_bytes", "Bytes", Style::Count},
                 {"cycles", "Cycles", Style::Count},
                 {"milliseconds", "ms", Style::Decimal},
                 {"ratio_to_fastest", "/ fastest", Style::Decimal},
                 {"file_bytes", "File", Style::Count},
                 {"fits_board", "Fits board"},
                 {"command", "Command"}}};
    for (const Point& point : points) {
        table.rows.push_back(
            {reporting::bytes_text(point.sram_bytes), static_cast<double>(point.sram_bytes),
             point.cycles, point.cycles / frontier.clock_hz * 1e3,
             point.cycles / std::max(frontier.points.back().cycles, 1.0),
             static_cast<double>(point.file_bytes),
             frontier.board_sram_bytes ? Cell(point.sram_bytes <= *frontier.board_sram_bytes)
                                       : Cell(),
             command_of(frontier, point.overrides)});
    }
    return table;
}

} // namespace

Frontier explore(const std::string& path, const PipelineRequest& request, int budgets) {
    const Pipeline pipeline = load_pipeline(request);
    const ModelFile model = read_source_model(path, pipeline);
    std::ranges::for_each(pipeline.notes, log::warning);
    Frontier frontier{.path = path,
                      .network = model.name,
                      .chip = pipeline.target().chip.name,
                      .judge = pipeline.judge.name(),
                      .request = request,
                      .board = pipeline.board,
                      .clock_hz = pipeline.memory.clock_hz,
                      .dedicated_sram = pipeline.memory.sram() == Memory::Cache,
                      .board_sram_bytes = pipeline.sram_size_bytes};
    Explorer explorer(model, frontier);
    const Overrides fastest = goal(pipeline, "speed");
    const Overrides smallest = goal(pipeline, "size");
    const bool has_goals = !fastest.empty() || !smallest.empty();
    explorer.attempt(has_goals ? std::vector{smallest, fastest} : std::vector(1, fastest));

    const auto [least, most] = std::ranges::minmax(frontier.points, {}, &Point::sram_bytes);
    // A cache can be smaller than the size goal leaves it: what does not fit goes to the arena.
    const int64_t lowest = has_goals && !frontier.dedicated_sram ? least.sram_bytes : 0;
    std::vector<int64_t> steps = ladder(lowest, most.sram_bytes, budgets);
    if (frontier.dedicated_sram) {
        steps.push_back(0);
    }
    std::vector<Overrides> trials;
    for (const int64_t budget : steps) {
        trials.push_back(fastest);
        trials.back().push_back({budget_key, budget % 1024 == 0
                                                 ? fmt::format("{}KiB", budget / 1024)
                                                 : std::to_string(budget)});
    }
    explorer.attempt(trials);
    keep_unbeaten(frontier.points);
    if (!pipeline.resident && pipeline.runtime.shares_arena &&
        pipeline.memory.mode != MemoryMode::SramOnly && budgets > 0) {
        add_resident_points(explorer, frontier, fastest);
    }
    return frontier;
}

Report report_of(const Frontier& frontier) {
    const Table table = table_of(frontier, frontier.points);
    Table resident = table_of(frontier, frontier.resident_points);
    resident.key = "resident_points";
    resident.title = "With constants that stay in SRAM, which count too";
    Table failures{"failures", "Compilations that failed", {{"failure", "Why"}}};
    for (const std::string& failure : frontier.failures) {
        failures.rows.push_back({failure});
    }
    return {.title = fmt::format("SRAM against time for {} on {} ({})", frontier.network,
                                 frontier.board, frontier.chip),
            .facts = {{"network", frontier.network},
                      {"board", frontier.board},
                      {"accelerator", frontier.chip},
                      {"model", frontier.judge},
                      {"clock_hz", frontier.clock_hz},
                      {"cpu_operators", static_cast<double>(frontier.cpu_operators)}},
            .tables = {table, resident, failures},
            .notes = {fmt::format("SRAM is the {}. Time is by the {} model, at {:g} MHz.",
                                  frontier.dedicated_sram ? "NPU's cache" : "planned arena",
                                  frontier.judge, frontier.clock_hz / 1e6),
                      modelled_note}};
}

} // namespace carina::study
