#include "pipeline/checked_components.hpp"

#include "plan/plan.hpp"

#include <fmt/core.h>

#include <cmath>

namespace carina {
namespace {

class CheckedArchitecture : public Architecture {
public:
    CheckedArchitecture(const Choice& choice, const Target& target)
        : choice_(choice), inner_(choice.make<Architecture>(target)) {}

    [[nodiscard]] Chip chip() const override {
        return choice_.guard("describing its chip", [&] { return inner_->chip(); });
    }
    [[nodiscard]] Lowering lower(const Graph& graph, Form form) const override {
        Lowering lowering =
            choice_.guard("lowering the graph", [&] { return inner_->lower(graph, form); });
        choice_.hold_to_rules([&] { verify_workload(lowering.workload); });
        return lowering;
    }
    [[nodiscard]] std::string operator_manual() const override {
        return choice_.guard("listing its operators", [&] { return inner_->operator_manual(); });
    }
    void describe(const Task& task, Job& job) const override {
        choice_.guard("describing a job", [&] { inner_->describe(task, job); });
    }
    [[nodiscard]] std::vector<Block> blocks(const Job& job) const override {
        auto blocks = choice_.guard("listing blocks", [&] { return inner_->blocks(job); });
        if (blocks.empty()) {
            choice_.broke("every job must have a legal block");
        }
        return blocks;
    }
    [[nodiscard]] std::string refuse_block(const Job& job) const override {
        return choice_.guard("checking a block", [&] { return inner_->refuse_block(job); });
    }
    [[nodiscard]] std::vector<ConstantNeed> constants(const Workload& workload, TaskId task,
                                                      const Block& block,
                                                      Range channels) const override {
        return choice_.guard("listing constants",
                             [&] { return inner_->constants(workload, task, block, channels); });
    }
    [[nodiscard]] Packed pack(const Workload& workload, TaskId task, const Block& block,
                              Range channels, ConstantRole role) const override {
        return choice_.guard("packing constants",
                             [&] { return inner_->pack(workload, task, block, channels, role); });
    }
    [[nodiscard]] bool buffers_collide(const Job& a, const Job& b) const override {
        return choice_.guard("comparing blocks", [&] { return inner_->buffers_collide(a, b); });
    }

private:
    Choice choice_;
    std::unique_ptr<Architecture> inner_;
};

/// A decoder knows the number of a region, and only the Target knows its memory.
Trace with_memories(Trace trace, const MemorySystem& system) {
    const auto locate = [&](Memory& memory, int region) {
        memory = region == 0 ? memory : system.memory_of(region);
    };
    for (Event& event : trace) {
        if (auto* job = std::get_if<Job>(&event.what)) {
            for (Access* map :
                 {&job->input, job->second ? &*job->second : &job->input, &job->output}) {
                locate(map->memory, map->region);
            }
            for (Access& map : job->more_inputs) {
                locate(map.memory, map.region);
            }
            locate(job->weight_memory, job->weight_region);
            locate(job->scale_memory, job->scale_region);
        } else if (auto* transfer = std::get_if<Transfer>(&event.what)) {
            locate(transfer->from, transfer->from_region);
            locate(transfer->to, transfer->to_region);
        }
    }
    return trace;
}

class CheckedModel : public PerformanceModel {
public:
    CheckedModel(const Choice& choice, const Target& target)
        : choice_(choice), memory_(target.memory), model_(choice.make<PerformanceModel>(target)) {}

    [[nodiscard]] Cost cost(const Job& job) const override {
        return checked(choice_.guard("pricing a job", [&] { return model_->cost(job); }));
    }
    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        return checked(choice_.guard("pricing a transfer", [&] { return model_->cost(transfer); }));
    }
    [[nodiscard]] std::vector<Cost> costs(std::span<const Job> jobs) const override {
        std::vector<Cost> all = choice_.guard("pricing jobs", [&] { return model_->costs(jobs); });
        if (all.size() != jobs.size()) {
            choice_.broke(fmt::format("it gave {} costs for {} jobs", all.size(), jobs.size()));
        }
        std::ranges::transform(all, all.begin(), [&](const Cost& cost) { return checked(cost); });
        return all;
    }
    [[nodiscard]] bool prefers_batches() const override { return model_->prefers_batches(); }
    [[nodiscard]] Traffic traffic(const Job& job) const override {
        return choice_.guard("counting traffic", [&] { return model_->traffic(job); });
    }
    [[nodiscard]] Timing time(const Trace& trace) const override {
        Timing timing = choice_.guard("timing a call", [&] {
            return memory_.has_regions() ? model_->time(with_memories(trace, memory_))
                                         : model_->time(trace);
        });
        check_cycles(timing.cycles);
        if (timing.events.size() != trace.size()) {
            choice_.broke(fmt::format("it timed {} events of a trace of {}", timing.events.size(),
                                      trace.size()));
        }
        return timing;
    }
    [[nodiscard]] bool can_guide() const override { return model_->can_guide(); }
    [[nodiscard]] Issue issue() const override {
        const Issue issue = choice_.guard("describing its chip", [&] { return model_->issue(); });
        if (issue.transfers_in_flight < 1 || issue.command_port > 1 ||
            !(issue.command_ahead_bytes > 0)) {
            choice_.broke("its Issue must allow a transfer, name port 0 or 1, and read ahead");
        }
        return issue;
    }

private:
    void check_cycles(double cycles) const {
        if (!std::isfinite(cycles) || cycles < 0) {
            choice_.broke(
                fmt::format("cycles must be finite and not negative, and it gave {}", cycles));
        }
    }
    [[nodiscard]] Cost checked(const Cost& cost) const {
        check_cycles(cost.cycles);
        if (index_of(cost.cause) >= cause_count) {
            choice_.broke("it gave a cause that does not exist");
        }
        return cost;
    }

    Choice choice_;
    MemorySystem memory_;
    std::unique_ptr<PerformanceModel> model_;
};

} // namespace

std::unique_ptr<Architecture> make_architecture(const Choice& choice, const Target& target) {
    return std::make_unique<CheckedArchitecture>(choice, target);
}

std::unique_ptr<PerformanceModel> make_performance_model(const Choice& choice,
                                                         const Target& target) {
    return std::make_unique<CheckedModel>(choice, target);
}

} // namespace carina
