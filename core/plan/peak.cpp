#include "plan/peak.hpp"

#include "plan/expand.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

namespace carina {
namespace {

constexpr size_t most_listed = 10;

std::string size_text(int64_t bytes) {
    return fmt::format("{} bytes ({:.1f} KiB)", bytes, static_cast<double>(bytes) / 1024);
}

std::string layers_at(const Workload& workload, const Draft& draft, int step) {
    const auto group = std::ranges::upper_bound(draft.group_steps, step, {}, &Range::end) -
                       draft.group_steps.begin();
    const std::vector<TaskId>& tasks = draft.schedule.groups[static_cast<size_t>(group)].tasks;
    std::string text;
    for (size_t i = 0; i < std::min(tasks.size(), most_listed); ++i) {
        const Task& task = workload.tasks[tasks[i]];
        text += fmt::format("\n  task {} ({})", task.id, operation_of(task));
        if (!task.outputs.empty()) {
            text += fmt::format(", which makes '{}'",
                                reporting::short_name(workload.buffers[task.output().buffer].name));
        }
    }
    if (tasks.size() > most_listed) {
        text += fmt::format("\n  and {} more", tasks.size() - most_listed);
    }
    return text;
}

std::string tensors_at(const Workload& workload, const Draft& draft, const MemoryItems& sram,
                       int step) {
    std::vector<std::pair<int64_t, std::string>> held;
    for (size_t i = 0; i < sram.items.size(); ++i) {
        const Item& item = sram.items[i];
        if (!item.steps.meets({step, step + 1})) {
            continue;
        }
        std::string what = "staged constants";
        if (i < sram.areas.size()) {
            const Area& area = draft.areas[sram.areas[i]];
            const Buffer& buffer = workload.buffers[area.buffers.front()];
            what = fmt::format("'{}' ({}x{}x{} {}{})", reporting::short_name(buffer.name),
                               buffer.rows(), buffer.shape.w, buffer.shape.c, name_of(buffer.type),
                               area.rows < buffer.rows()
                                   ? fmt::format(", in a ring of height {}", area.rows)
                                   : "");
        }
        held.emplace_back(bytes_in_use({item})[static_cast<size_t>(step)], what);
    }
    std::ranges::sort(held, std::greater{});
    std::string text;
    for (size_t i = 0; i < std::min(held.size(), most_listed); ++i) {
        text += fmt::format("\n  {:>9} bytes of {}", held[i].first, held[i].second);
    }
    return text;
}

} // namespace

std::string explain_peak(const PlanContext& context, const Draft& draft, const Program& program,
                         bool searched) {
    const Usage& usage = context.usage;
    const MemoryItems sram = sram_items(context, draft);
    const std::vector<int64_t> in_use = bytes_in_use(sram.items);
    const auto step = static_cast<int>(std::ranges::max_element(in_use) - in_use.begin());
    const Spaces& spaces = usage.spaces;
    const Memory memory = usage.target.memory.sram();
    const bool banks = usage.target.memory.region_for(RegionUse::Bank) != 0;
    std::string text = fmt::format(
        "the model does not fit the SRAM {} of {}: {} {}{}",
        banks ? "banks, with their total" : "budget",
        size_text(spaces.budget_bytes.value_or(0) - spaces.borrowed_bytes),
        searched ? "the smallest size that this scheduler can fit is" : "this schedule needs",
        size_text(spaces.of(memory).extent(program, memory) - spaces.borrowed_bytes),
        banks ? ", since each tensor must lie within one bank" : "");
    if (step < draft.step_count()) {
        text += ".\nThe peak is in these layers:" + layers_at(usage.workload, draft, step) +
                "\nwhile SRAM holds these tensors:" + tensors_at(usage.workload, draft, sram, step);
    }
    return text;
}

} // namespace carina
