#include "reporting/layers.hpp"

#include "reporting/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace carina::reporting {
namespace {

bool is_weights(const StoredConstant& constant) {
    return constant.role == ConstantRole::Weights || constant.role == ConstantRole::Scales;
}

/// Outputs overwrite inputs, so extents that are alive together may overlap.
int64_t covered_bytes(const std::multiset<std::pair<int64_t, int64_t>>& extents) {
    int64_t bytes = 0;
    int64_t reached = 0;
    for (const auto& [begin, end] : extents) {
        bytes += std::max<int64_t>(0, end - std::max(begin, reached));
        reached = std::max(reached, end);
    }
    return bytes;
}

std::vector<int64_t> occupied_by_step(const Program& program, Memory memory) {
    const int steps = static_cast<int>(program.steps.size());
    std::vector<std::vector<std::pair<int64_t, int64_t>>> born(steps + 1);
    auto dead = born;
    for (const Allocation& one : allocations_in(program, memory)) {
        const std::pair extent(one.offset, one.offset + one.size_bytes);
        born[one.steps.begin].push_back(extent);
        dead[one.steps.end].push_back(extent);
    }
    std::multiset<std::pair<int64_t, int64_t>> alive;
    std::vector<int64_t> occupied;
    for (int step = 0; step < steps; ++step) {
        alive.insert(born[step].begin(), born[step].end());
        for (const auto& extent : dead[step]) {
            alive.erase(alive.find(extent));
        }
        const bool changed = step == 0 || !born[step].empty() || !dead[step].empty();
        occupied.push_back(changed ? covered_bytes(alive) : occupied.back());
    }
    return occupied;
}

/// As the operator defines them, however many more or fewer its lowering makes.
int64_t macs_of(const Graph& graph, const Operator& layer) {
    const auto input = [&](size_t index) -> const Tensor& {
        return graph.tensors[layer.inputs[index]];
    };
    const int64_t results = graph.tensors[layer.outputs.front()].elements();
    switch (layer.kind) {
    case OperatorKind::Convolution:
    case OperatorKind::IntegerConvolution:
    case OperatorKind::FullyConnected: return results * (input(1).elements() / input(1).shape[0]);
    case OperatorKind::DepthwiseConvolution:
    case OperatorKind::IntegerDepthwise:
        return results * (input(1).elements() / input(1).shape.back());
    case OperatorKind::TransposedConvolution:
        return input(2).elements() * (input(1).elements() / input(1).shape.back());
    case OperatorKind::IntegerTransposedConvolution:
        return input(0).elements() * (input(1).elements() / input(1).shape.back());
    case OperatorKind::BatchMatMul:
    case OperatorKind::IntegerMatMul:
        return results * input(0).shape.rbegin()[layer.attributes.transpose_left ? 1 : 0];
    case OperatorKind::Lstm:
    case OperatorKind::Svdf: break;
    default: return 0;
    }
    // Each matrix is applied once for each batch and step.
    int64_t weights = 0;
    for (const TensorId id : layer.inputs) {
        if (id != no_tensor && graph.tensors[id].constant() &&
            graph.tensors[id].shape.size() == 2) {
            weights += graph.tensors[id].elements();
        }
    }
    return weights * (input(0).elements() / input(0).shape.back());
}

Layer layer_of(const Graph& graph, OperatorId id, bool on_npu) {
    const Operator& source = graph.operators[id];
    Layer layer{id, on_npu, {name_of(graph, id), source.type}};
    layer.graph = &graph;
    if (!source.outputs.empty() && source.outputs.front() != no_tensor) {
        layer.shape = graph.tensors[source.outputs.front()].shape;
    }
    return layer;
}

class LayerTable {
public:
    explicit LayerTable(const Compilation& compilation)
        : compilation_(compilation), rows_(compilation.graph.operators.size(), -1) {}

    Layer& operator[](TaskId id) {
        const Task& task = compilation_.workload.tasks[id];
        if (rows_[task.source] < 0) {
            rows_[task.source] = static_cast<int>(layers.size());
            layers.push_back(layer_of(compilation_.graph, task.source, task.on_npu()));
        }
        return layers[rows_[task.source]];
    }

    std::vector<Layer> layers;

private:
    const Compilation& compilation_;
    IdVector<OperatorId, int> rows_;
};

void add_steps(const Compilation& compilation, LayerTable& table) {
    const Program& program = compilation.program;
    const auto occupied = occupied_by_step(program, compilation.target.memory.sram());
    std::set<std::pair<OperatorId, ConstantId>> counted;
    IdVector<TaskId, int> stripes(compilation.workload.tasks.size());
    for (size_t at = 0; at < program.steps.size(); ++at) {
        const Step& step = program.steps[at];
        if (step.kind == StepKind::Transfer) {
            continue;
        }
        Layer& layer = table[step.task];
        // A buffer counts whole here, though its rows may not all be alive.
        layer.sram_bytes = std::max(layer.sram_bytes, std::min(occupied[at], program.live_bytes));
        stripes[step.task] += step.batch == 0 && step.channels.begin == 0 ? 1 : 0;
        layer.stripes = std::max(layer.stripes, stripes[step.task]);
        for (const ConstantAddress& address : step.constants) {
            const StoredConstant& constant = program.constants[address.constant];
            if (is_weights(constant) && counted.emplace(layer.source, address.constant).second) {
                layer.weight_bytes += static_cast<int64_t>(constant.packed.bytes.size());
            }
        }
    }
}

void add_groups(const Compilation& compilation, LayerTable& table) {
    int cascades = 0;
    for (const Group& group : compilation.schedule.groups) {
        if (group.tasks.size() > 1) {
            ++cascades;
            for (const TaskId task : group.tasks) {
                table[task].cascade = cascades;
            }
        }
    }
}

/// The estimate has an activity for each job and transfer, in the order of `Binary::tasks`.
void add_estimates(const Compilation& compilation, LayerTable& table) {
    auto activity = compilation.estimate.activities.begin();
    for (const std::vector<TaskId>& call : compilation.binary.tasks) {
        for (const TaskId task : call) {
            Layer& layer = table[task];
            if (layer.estimate_index < 0) {
                layer.on_npu = true;
                layer.macs = macs_of(compilation.graph, compilation.graph.operators[layer.source]);
                layer.estimate_index = activity->layer;
                layer.estimate = compilation.estimate.layers[activity->layer];
            }
            ++activity;
        }
    }
}

} // namespace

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

std::vector<Layer> layers_of(const Compilation& compilation) {
    LayerTable table(compilation);
    if (compilation.program.steps.empty()) { // Nothing was planned.
        for (const TaskId task : compilation.workload.tasks.ids()) {
            table[task].on_npu = false;
        }
    }
    add_steps(compilation, table);
    add_groups(compilation, table);
    add_estimates(compilation, table);
    return std::move(table.layers);
}

int64_t total_macs(const std::vector<Layer>& layers) {
    int64_t macs = 0;
    for (const Layer& layer : layers) {
        macs += layer.macs;
    }
    return macs;
}

std::vector<Allocation> allocations_in(const Program& program, Memory memory, int region) {
    const auto within_program = [&](Range steps) {
        const int count = static_cast<int>(program.steps.size());
        return Range{std::clamp(steps.begin, 0, count), std::clamp(steps.end, 0, count)};
    };
    std::vector<Allocation> allocations;
    for (const BufferId id : program.buffers.ids()) {
        const Placement& place = program.buffers[id];
        if (place.memory == memory && place.region == region && place.size_bytes() > 0 &&
            !place.steps.empty()) {
            allocations.push_back(
                {id, {}, place.offset, place.size_bytes(), within_program(place.steps)});
        }
    }
    for (const StagedCopy& copy : program.copies) {
        if (copy.address.memory == memory && copy.address.region == region && !copy.steps.empty()) {
            const Bytes& bytes = program.constants[copy.address.constant].packed.bytes;
            allocations.push_back({std::nullopt, copy.task, copy.address.offset,
                                   static_cast<int64_t>(bytes.size()), within_program(copy.steps)});
        }
    }
    return allocations;
}

int64_t whole_arena_bytes(const Compilation& compilation) {
    const bool has_share =
        compilation.target.runtime.shares_arena && compilation.runtime_needs.arena_bytes > 0;
    return has_share ? compilation.runtime_needs.arena_bytes : compilation.program.arena_bytes;
}

std::vector<const Compilation*> parts_of(const Compilation& compilation) {
    std::vector<const Compilation*> parts{&compilation};
    for (const Compilation& body : compilation.bodies) {
        parts.push_back(&body);
    }
    return parts;
}

int64_t cpu_operator_count(const Compilation& compilation) {
    int64_t count = 0;
    for (const Compilation* part : parts_of(compilation)) {
        count += std::ssize(part->workload.fallbacks);
    }
    return count;
}

std::vector<Layer> all_layers_of(const Compilation& compilation) {
    std::vector<Layer> layers;
    for (const Compilation* part : parts_of(compilation)) {
        const auto timed = static_cast<int>(std::ranges::count(layers, true, &Layer::on_npu));
        for (Layer& layer : layers_of(*part)) {
            layer.estimate_index += layer.on_npu ? timed : 0;
            layers.push_back(std::move(layer));
        }
    }
    return layers;
}

std::vector<RegionFigure> regions_of(const Compilation& compilation) {
    std::vector<RegionFigure> figures;
    const auto& regions = compilation.target.memory.regions;
    for (int number = 1; number < std::ssize(regions); ++number) {
        const int64_t size = regions[number].use == RegionUse::Resident
                                 ? compilation.resident_bytes()
                                 : compilation.program.region_bytes[number];
        if (size > 0) {
            figures.push_back({number, &regions[number], size});
        }
    }
    return figures;
}

std::string label_of(const MemoryRegion& region) {
    static constexpr std::array<const char*, region_use_count> labels{
        "", "Inputs", "Outputs", "State", "Resident constants", "Bank"};
    const std::string label = labels[index_of(region.use)];
    return region.use == RegionUse::Bank ? fmt::format("{} '{}'", label, short_name(region.name))
                                         : label;
}

std::vector<FallbackGroup> fallback_groups(const Graph& graph,
                                           const std::vector<Fallback>& fallbacks) {
    std::vector<FallbackGroup> groups;
    std::vector<std::map<std::string, int>> types;
    std::map<std::pair<std::string_view, std::string_view>, size_t> by_cause;
    for (const Fallback& fallback : fallbacks) {
        const auto [at, is_new] =
            by_cause.try_emplace({fallback.reason, fallback.remedy}, groups.size());
        if (is_new) {
            groups.push_back({.first = fallback});
            types.emplace_back();
        }
        ++groups[at->second].count;
        ++types[at->second][on_one_line(graph.operators[fallback.source].type)];
    }
    for (size_t i = 0; i < groups.size(); ++i) {
        for (const auto& [type, count] : types[i]) {
            groups[i].types += groups[i].types.empty() ? "" : ", ";
            groups[i].types += count > 1 ? std::to_string(count) + " x " + type : type;
        }
    }
    return groups;
}

std::string fallback_lines(const Graph& graph, const std::vector<Fallback>& fallbacks) {
    std::string text;
    for (const auto& [types, first, count] : fallback_groups(graph, fallbacks)) {
        const std::string name = short_name(name_of(graph, first.source));
        text += count == 1 ? fmt::format("    {} '{}': {}\n", types, name, first.reason)
                           : fmt::format("    {}, from '{}' on: {}\n", types, name, first.reason);
        text += first.remedy.empty() ? "" : fmt::format("      Remedy: {}\n", first.remedy);
    }
    return text;
}

int64_t constant_bytes(const Compilation& compilation) {
    size_t bytes = 0;
    for (const Compilation* part : parts_of(compilation)) {
        for (const StoredConstant& constant : part->program.constants) {
            bytes += constant.packed.bytes.size();
        }
    }
    return static_cast<int64_t>(bytes);
}

int64_t weight_bytes(const Compilation& compilation) {
    size_t bytes = 0;
    for (const Compilation* part : parts_of(compilation)) {
        for (const StoredConstant& constant : part->program.constants) {
            bytes += is_weights(constant) ? constant.packed.bytes.size() : 0;
        }
    }
    return static_cast<int64_t>(bytes);
}

int64_t command_bytes(const Binary& binary) {
    size_t bytes = 0;
    for (const Call& call : binary.calls) {
        bytes += call.payload.size();
    }
    return static_cast<int64_t>(bytes);
}

double utilisation(const Compilation& compilation, int64_t macs, double cycles) {
    return cycles > 0
               ? static_cast<double>(macs) / (cycles * compilation.target.chip.macs_per_cycle)
               : 0;
}

} // namespace carina::reporting
