// The model is compiled with everything resident, and if that does not fit, with nothing. The two
// give each layer's gain. The layers that gain most for their size are then kept, and the model is
// scheduled again, since what needs no staging changes the best cuts and stripes.
#include "pipeline/resident.hpp"

#include "pipeline/stages.hpp"
#include "reporting/layers.hpp"

#include <fmt/core.h>

#include <map>

namespace carina {
namespace {

/// Sizes change with the schedule, so a choice may have to be made again with less room.
constexpr int most_tries = 4;

ResidentChoice choose(const std::vector<Tenant>& tenants, int64_t room_bytes, bool commands) {
    ResidentChoice choice{.commands = commands, .room_bytes = room_bytes};
    for (const Tenant& tenant : tenants) {
        const bool fits = choice.partly.empty() && tenant.size_bytes <= room_bytes;
        std::ranges::copy(tenant.layers, std::back_inserter(fits ? choice.whole : choice.partly));
        room_bytes -= fits ? tenant.size_bytes : 0;
    }
    return choice;
}

class Search {
public:
    Search(const ModelFile& model, const Pipeline& pipeline, const CompileOptions& options)
        : model_(model), pipeline_(pipeline),
          wanted_(pipeline.resident.value_or(Residency{})), quiet_{.share = options.share} {}

    /// The pipeline that it leaves is the one to compile with.
    ResidentChoice run() {
        const ResidentChoice everything{.commands = wanted_.commands.value_or(true),
                                        .everything = true};
        const Compilation all = best_.emplace(run_stages(model_, pipeline_, quiet_, everything));
        const int64_t spare = spare_sram_bytes(all, pipeline_);
        if (all.resident_bytes() <= wanted_.size_bytes.value_or(spare)) {
            return everything;
        }
        if (wanted_.size_bytes && pipeline_.sram_size_bytes) {
            pipeline_.sram_size_bytes =
                std::max<int64_t>(*pipeline_.sram_size_bytes - *wanted_.size_bytes, 0);
        }
        const Compilation none = best_.emplace(run_stages(model_, pipeline_, quiet_));
        room_bytes_ = wanted_.size_bytes.value_or(spare_sram_bytes(none, pipeline_));
        if (!wanted_.size_bytes) {
            pipeline_.sram_budget_bytes = none.sram_bytes();
        }
        const std::vector<Tenant> tenants = tenants_of(all, cycles_by_layer(none, none.estimate),
                                                       cycles_by_layer(all, all.estimate));
        for (const bool commands : {true, false}) {
            if (wanted_.commands.value_or(commands) == commands) {
                attempt(tenants, commands, commands ? reporting::command_bytes(all.binary) : 0);
            }
        }
        if (wanted_.commands.value_or(false) && !choice_.commands) {
            throw BudgetError(fmt::format(
                "memory.resident_commands is always, and the commands of {} bytes do not fit in {}",
                reporting::command_bytes(all.binary), room_bytes_));
        }
        return choice_;
    }

    [[nodiscard]] const Pipeline& pipeline() const { return pipeline_; }
    Compilation result() && { return std::move(best_).value_or(Compilation{}); }

private:
    void attempt(const std::vector<Tenant>& tenants, bool commands, int64_t reserved_bytes) {
        for (int turn = 0; turn < most_tries && reserved_bytes <= room_bytes_; ++turn) {
            const ResidentChoice choice = choose(tenants, room_bytes_ - reserved_bytes, commands);
            Compilation made;
            try {
                made = run_stages(model_, pipeline_, quiet_, choice);
            } catch (const BudgetError&) {
                return;
            }
            const int64_t excess = made.resident_bytes() - room_bytes_;
            if (excess <= 0) {
                if (wanted_.commands.value_or(false) || !best_ ||
                    made.estimate.cycles < best_->estimate.cycles) {
                    best_ = std::move(made);
                    choice_ = choice;
                }
                return;
            }
            reserved_bytes += excess * (turn + 1);
        }
    }

    const ModelFile& model_;
    Pipeline pipeline_;
    Residency wanted_;
    CompileOptions quiet_;
    int64_t room_bytes_ = 0;
    std::optional<Compilation> best_;
    ResidentChoice choice_;
};

} // namespace

IdVector<OperatorId, double> cycles_by_layer(const Compilation& compiled,
                                             const Estimate& estimate) {
    IdVector<OperatorId, double> cycles(compiled.graph.operators.size());
    for (const reporting::Layer& layer : reporting::layers_of(compiled)) {
        cycles[layer.source] =
            layer.estimate_index < 0 ? 0 : estimate.layers[layer.estimate_index].cycles;
    }
    return cycles;
}

std::vector<Tenant> tenants_of(const Compilation& compiled,
                               const IdVector<OperatorId, double>& before,
                               const IdVector<OperatorId, double>& after) {
    const Program& program = compiled.program;
    IdVector<OperatorId, OperatorId> leader;
    for (const OperatorId id : compiled.graph.operators.ids()) {
        leader.push_back(id);
    }
    const auto leader_of = [&](OperatorId id) {
        while (leader[id] != id) {
            id = leader[id] = leader[leader[id]];
        }
        return id;
    };
    std::map<ConstantId, OperatorId> first_reader;
    for (const Step& step : program.steps) {
        const OperatorId layer = compiled.workload.tasks[step.task].source;
        for (const ConstantAddress& address : step.constants) {
            const OperatorId first =
                first_reader.try_emplace(address.constant, layer).first->second;
            if (program.constants[address.constant].role == ConstantRole::Weights) {
                leader[leader_of(layer)] = leader_of(first);
            }
        }
    }
    IdVector<OperatorId, Tenant> tenants(leader.size());
    for (const auto& [constant, layer] : first_reader) {
        tenants[leader_of(layer)].size_bytes +=
            static_cast<int64_t>(program.constants[constant].packed.bytes.size());
    }
    for (const OperatorId id : leader.ids()) {
        tenants[leader_of(id)].layers.push_back(id);
        tenants[leader_of(id)].saved_cycles += std::max(before[id] - after[id], 0.0);
    }
    std::erase_if(tenants, [](const Tenant& tenant) { return tenant.size_bytes == 0; });
    std::ranges::stable_sort(tenants, std::greater{}, [](const Tenant& tenant) {
        return tenant.saved_cycles / static_cast<double>(tenant.size_bytes);
    });
    return tenants;
}

int64_t spare_sram_bytes(const Compilation& compiled, const Pipeline& pipeline) {
    const int64_t used = compiled.target.memory.sram() == Memory::Arena
                             ? reporting::whole_arena_bytes(compiled)
                             : compiled.sram_bytes();
    return std::max<int64_t>(pipeline.sram_size_bytes.value_or(0) - used, 0);
}

Compilation compile_with_residents(const ModelFile& model, const Pipeline& pipeline,
                                   const CompileOptions& options) {
    Search search(model, pipeline, options);
    const ResidentChoice choice = search.run();
    Compilation result = options.dump_stages.empty()
                             ? std::move(search).result()
                             : run_stages(model, search.pipeline(), options, choice);
    result.budget_bytes = pipeline.sram_budget_bytes || result.target.memory.sram() == Memory::Cache
                              ? result.budget_bytes
                              : std::nullopt;
    return result;
}

} // namespace carina
