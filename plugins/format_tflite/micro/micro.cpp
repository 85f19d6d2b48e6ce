#include "format_tflite/micro/micro.hpp"

#include "format_tflite/micro/arena.hpp"

#include <carina/inference.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace carina::micro {
namespace {

/// Placing is greedy, so a smaller buffer can give a larger arena. Each build is therefore
/// worked out on its own. The first is the one that the tests measure.
constexpr Build builds[] = {{8, KernelSet::Reference},
                            {4, KernelSet::Reference},
                            {4, KernelSet::CmsisDsp},
                            {4, KernelSet::CmsisHelium}};

/// For releases whose records are a little larger, for the descriptions of tensors that a few
/// kernels ask for as they run, and for an arena that the application has not aligned.
constexpr int64_t spare_bytes = 1536;

void add_arena(const LoadedModel& model, const Runtime& runtime, RuntimeNeeds& needs) {
    int64_t reference = 0;
    int64_t any = 0;
    for (const Build& build : builds) {
        // The releases that do not place state are found only on boards.
        const bool copies = !runtime.places_state && build.pointer_bytes == 4;
        const int64_t bytes = least_arena_bytes(model, build, copies);
        any = std::max(any, bytes);
        reference = build.kernels == KernelSet::Reference ? std::max(reference, bytes) : reference;
    }
    for (const LoadedSubgraph& subgraph : model.subgraphs) {
        needs.planned_bytes = std::max(
            needs.planned_bytes, round_up(planned_arena_bytes(subgraph.graph), buffer_alignment));
    }
    needs.arena_bytes = std::max(any, needs.planned_bytes) + spare_bytes;
    needs.optimised_kernel_bytes = any - reference;
}

/// One warning for each reason, which names the first operator that has it.
void add_kernels(const LoadedModel& model, RuntimeNeeds& needs) {
    struct Refused {
        std::string reason, first;
        int count = 0;
    };
    std::vector<Refused> refused;
    std::map<std::string, size_t> by_reason;
    std::set<std::pair<OperatorKind, std::string_view>> listed;
    for (const LoadedSubgraph& subgraph : model.subgraphs) {
        for (const Operator& op : subgraph.graph.operators) {
            if (listed.emplace(op.kind, op.type).second) {
                const KernelEntry* kernel = kernel_of(op);
                needs.kernels.push_back(
                    {op.type, kernel == nullptr ? "" : fmt::format("Add{}", kernel->method)});
            }
            if (const std::string reason = refusal(subgraph.graph, op); !reason.empty()) {
                const auto [entry, added] = by_reason.try_emplace(reason, refused.size());
                if (added) {
                    refused.push_back({reason, Operands{subgraph.graph, op}.output().name});
                }
                ++refused[entry->second].count;
            }
        }
    }
    for (const auto& [reason, first, count] : refused) {
        needs.warnings.push_back(fmt::format(
            "TFLite Micro {}, and '{}'{} on the CPU; change the model, or add a kernel of your "
            "own to the firmware",
            reason, first.substr(0, first.find(';')),
            count == 1 ? " runs" : fmt::format(" and {} more run", count - 1)));
    }
}

void warn_of_old_release(const LoadedModel& model, const Runtime& runtime, RuntimeNeeds& needs) {
    const Graph& main = model.subgraphs.front().graph;
    const auto planned_state = [](const Tensor& tensor) {
        return tensor.variable && tensor.arena_offset;
    };
    if (!runtime.places_state && std::ranges::any_of(main.tensors, planned_state)) {
        needs.warnings.push_back(fmt::format(
            "the runtime {} does not reset the state that the NPU keeps; after AllocateTensors and "
            "after each Reset, call the reset_state(arena) that --emit-cpp writes",
            runtime.name));
    }
    for (size_t i = 1; !runtime.places_subgraphs && i < model.subgraphs.size(); ++i) {
        const LoadedSubgraph& other = model.subgraphs[i];
        for (const TensorId id : other.graph.tensors.ids()) {
            const Tensor& tensor = other.graph.tensors[id];
            if (!tensor.constant() && other.is_handle[id] == 0 && main.tensors.contains(id) &&
                main.tensors[id].arena_offset != tensor.arena_offset) {
                needs.warnings.push_back(fmt::format(
                    "the runtime {} gives the tensors of subgraph {} the offsets of the first "
                    "subgraph's, so results will be wrong; build the firmware on a later release, "
                    "and compile with --set runtime=tflite-micro",
                    runtime.name, i));
                return;
            }
        }
    }
}

bool borrows_memory(const Operands& operands) {
    const Operator& op = operands.op;
    const auto unplanned = [&](TensorId id) {
        if (id == no_tensor) {
            return false;
        }
        const Tensor& tensor = operands.graph.tensors[id];
        return tensor.dynamic || (tensor.type == DataType::Other && op.type != "VAR_HANDLE");
    };
    const auto has_buffers = [&](const Build& build) {
        return !memory_of(operands, build).working.empty();
    };
    // Nothing is known of a kernel that the user adds, and a subgraph's kernels may borrow.
    return kernel_of(op) == nullptr || op.type == "IF" || op.type == "WHILE" ||
           op.type == "CALL_ONCE" || std::ranges::any_of(op.outputs, unplanned) ||
           std::ranges::any_of(builds, has_buffers);
}

} // namespace

void mark_borrowers(Graph& graph) {
    for (Operator& op : graph.operators) {
        op.borrows_memory = borrows_memory({graph, op});
    }
}

RuntimeNeeds needs_of(const Bytes& file, const Runtime& runtime) {
    const LoadedModel model = load(file);
    RuntimeNeeds needs;
    add_arena(model, runtime, needs);
    add_kernels(model, needs);
    warn_of_old_release(model, runtime, needs);
    return needs;
}

} // namespace carina::micro
