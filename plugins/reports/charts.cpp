// The memory map and the timeline. Buffers live for steps, so the map needs each step's cycles.
#include "reporting/text.hpp"
#include "reports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace carina::reporting {
namespace {

enum Content : uint8_t { FeatureMap, StagedConstant, Ring, Interface };

/// The cycle at which each step takes over, and after the last, the end. A step may be several
/// jobs, so each task's jobs are dealt out evenly to its steps.
std::vector<double> step_times(const Compilation& compilation) {
    IdVector<TaskId, std::vector<double>> job_ends(compilation.workload.tasks.size());
    auto activity = compilation.estimate.activities.begin();
    for (const std::vector<TaskId>& call : compilation.binary.tasks) {
        for (const TaskId task : call) {
            if (!activity->transfer) {
                job_ends[task].push_back(activity->end);
            }
            ++activity;
        }
    }
    IdVector<TaskId, size_t> steps(job_ends.size());
    for (const Step& step : compilation.program.steps) {
        steps[step.task] += step.kind == StepKind::Job ? 1 : 0;
    }
    IdVector<TaskId, size_t> done(job_ends.size());
    std::vector<double> times{0};
    for (const Step& step : compilation.program.steps) {
        const std::vector<double>& ends = job_ends[step.task];
        double end = times.back();
        if (step.kind == StepKind::Job && !ends.empty()) {
            const size_t jobs = divide_up(++done[step.task] * ends.size(), steps[step.task]);
            end = std::max(end, ends[jobs - 1]);
        }
        times.push_back(end);
    }
    return times;
}

std::pair<Content, std::string> describe(const Compilation& compilation, const Allocation& one) {
    if (!one.buffer) {
        const OperatorId source = compilation.workload.tasks[one.task].source;
        return {StagedConstant, "Constants of " + short_name(name_of(compilation.graph, source))};
    }
    const Buffer& buffer = compilation.workload.buffers[*one.buffer];
    const auto [n, h, w, c] = buffer.shape;
    const std::string text = fmt::format("{}\n{} {}", short_name(buffer.name),
                                         shape_text({n, h, w, c}), name_of(buffer.type));
    if (const int rows = compilation.program.buffers[*one.buffer].rows; rows < buffer.rows()) {
        return {Ring, fmt::format("{}, {} rows at a time", text, rows)};
    }
    return {buffer.role == BufferRole::Temporary ? FeatureMap : Interface, text};
}

} // namespace

BoxChart memory_map(const Compilation& compilation, Memory memory, int region) {
    const Program& program = compilation.program;
    const std::vector<double> times = step_times(compilation);
    const int64_t size_bytes = program.bytes_in(memory, region);
    BoxChart chart{.x = {"cycles"},
                   .y = {"address", Unit::Bytes},
                   .width = compilation.estimate.cycles,
                   .height = static_cast<double>(size_bytes),
                   .legend = {{FeatureMap, "feature map"},
                              {Ring, "ring of rows"},
                              {StagedConstant, "staged weights"},
                              {Interface, "input, output or state"}}};
    for (const Allocation& one : allocations_in(program, memory, region)) {
        const auto [content, text] = describe(compilation, one);
        chart.boxes.push_back({times[one.steps.begin], times[one.steps.end],
                               static_cast<double>(one.offset),
                               static_cast<double>(one.offset + one.size_bytes), content,
                               static_cast<int>(chart.labels.size())});
        chart.labels.push_back(
            fmt::format("{}\n{} at {:#x}", text, bytes_text(one.size_bytes), one.offset));
    }
    if (memory != compilation.target.memory.sram() || region != 0) {
        return chart;
    }
    const size_t peak = std::min<size_t>(program.peak_step, times.size() - 2);
    chart.vertical = Marker{(times[peak] + times[peak + 1]) / 2,
                            fmt::format("peak: {} alive", bytes_text(program.live_bytes))};
    // A budget far above would squeeze the map.
    if (const auto budget = compilation.budget_bytes; budget && *budget <= size_bytes * 3 / 2) {
        chart.height = static_cast<double>(*budget);
        chart.horizontal = Marker{chart.height, "budget: " + bytes_text(*budget)};
    }
    return chart;
}

BoxChart timeline(const Compilation& compilation, const std::vector<Layer>& layers) {
    constexpr int transfer_colour = cause_count;
    constexpr double margin = 0.1;
    const Estimate& estimate = compilation.estimate;
    BoxChart chart{.x = {"cycles"},
                   .y = {"NPU and DMA activity"},
                   .width = estimate.cycles,
                   .height = 2,
                   .lanes = {"DMA", "NPU"},
                   .labels = std::vector<std::string>(estimate.layers.size())};
    std::vector<int> colours(estimate.layers.size());
    for (const Layer& layer : layers) {
        if (layer.on_npu) {
            colours[layer.estimate_index] = static_cast<int>(layer.limit());
            chart.labels[layer.estimate_index] = fmt::format(
                "{}\n{}: {} cycles in all, limited by {}", short_name(layer.estimate.name),
                layer.estimate.type, count_text(layer.estimate.cycles), name_of(layer.limit()));
        }
    }
    for (const Activity& activity : estimate.activities) {
        const double lane = activity.transfer ? 0 : 1;
        chart.boxes.push_back({activity.start, activity.end, lane + margin, lane + 1 - margin,
                               activity.transfer ? transfer_colour : colours[activity.layer],
                               activity.layer});
    }
    for (const int cause : std::set(colours.begin(), colours.end())) {
        chart.legend.push_back({cause, std::string(name_of(static_cast<Cause>(cause)))});
    }
    chart.legend.push_back({transfer_colour, "transfer"});
    return chart;
}

} // namespace carina::reporting
