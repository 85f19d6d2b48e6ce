// From a Workload to a checked Program: the host's side of scheduling.
#pragma once

#include <carina/architecture.hpp>
#include <carina/scheduler.hpp>

#include <functional>

namespace carina {

struct Limits {
    std::optional<int64_t> sram_budget_bytes; ///< Bounds `MemorySystem::sram()`.
    bool keep_inputs = false;                 ///< The model's inputs are never overwritten.
    int cpu_alignment_bytes = 16;             ///< Of the tensors that the CPU sees.
    std::optional<int64_t> sram_size_bytes;   ///< What to aim at where there is no budget.
    /// The model's inputs, outputs and variables, each in its order: what regions may hold.
    std::vector<std::pair<BufferId, RegionUse>> edges;
    /// By source operator: all its constants are resident. Empty if none's are.
    IdVector<OperatorId, uint8_t> resident_layers;
    /// Where several models keep their state in one region: this one's place, and the whole size.
    int64_t state_offset = 0, shared_state_bytes = 0;
};

struct PlanInputs {
    const Workload& workload;
    const Architecture& architecture;
    const PerformanceModel& guide;
    /// Encodes a finalist and gives its cycles by the judging model.
    std::function<double(const Workload&, const Program&)> judge;
    Target target;
    Limits limits;
};

struct Plan {
    Schedule schedule; ///< With every default filled in, so that it replays to the same Program.
    Program program;   ///< It has passed the replay check.
    int64_t sram_bytes = 0; ///< Over all banks.
    /// If that is over the budget: the size needed, and the layers and tensors at the peak.
    std::string over_budget;
};

/// Throws `Error` if an architecture's Workload is inconsistent.
void verify_workload(const Workload& workload);

// These throw `ScheduleError` for a broken rule.
/// The Workload that a Schedule with those strips, and its Program, are about.
Workload with_strips(const PlanInputs& inputs, const std::vector<Strips>& strips);
Plan make_plan(const PlanInputs& inputs, const Scheduler& scheduler);
Plan make_plan(const PlanInputs& inputs, const Schedule& schedule);

} // namespace carina
