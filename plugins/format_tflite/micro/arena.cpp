// A model of AllocateTensors. The arena has two ends:
//
//   | tensors and working buffers, which share bytes |  ...  | what is kept for good |
//
// The right end grows as kernels are prepared. The left end first holds temporary tables, while
// the kernels are prepared and then while the plan is made, and at last the planned tensors. The
// arena must hold the largest of those three moments.
#include "format_tflite/micro/arena.hpp"

#include "format_tflite/micro/placing.hpp"

#include <algorithm>

namespace carina::micro {
namespace {

// The sizes of the runtime's own records. Those in bytes were measured on a 64-bit host.
constexpr int64_t allocator_bytes = 256;
constexpr int64_t pointers_per_subgraph = 3, pointers_per_tensor = 3, pointers_per_operator = 8;
constexpr int64_t resource_table_bytes = 48, resource_entry_bytes = 40;
constexpr int64_t request_bytes = 16, spare_requests = 12; ///< For working buffers.
constexpr int64_t lifetime_bytes = 32;                     ///< For each tensor and working buffer.
constexpr int64_t planner_entry_bytes = 40;                ///< For each of those that it places.

/// The full record of a tensor, which the application sees and a kernel is prepared with.
int64_t description_bytes(const Tensor& tensor) {
    constexpr int64_t record = 64, quantisation = 28;
    const int64_t scales = std::ssize(tensor.quantisation.scales);
    return record + (scales == 0 ? 0 : round_up(quantisation + 4 * scales, 8));
}

/// A kernel has its operands described once, but a convolution its filter and its data twice.
int64_t preparing_bytes(const Operands& operands) {
    const Operator& op = operands.op;
    int64_t bytes = 0;
    if (op.type == "ethos-u") {
        return description_bytes(operands.input(0));
    }
    for (const auto* ids : {&op.inputs, &op.outputs}) {
        for (const TensorId id : *ids) {
            bytes += id == no_tensor ? 0 : description_bytes(operands.graph.tensors[id]);
        }
    }
    if (op.kind == OperatorKind::Convolution || op.kind == OperatorKind::DepthwiseConvolution ||
        op.kind == OperatorKind::TransposedConvolution) {
        bytes += description_bytes(operands.input(1)) + 2 * description_bytes(operands.data());
    }
    return bytes;
}

class Allocation {
public:
    Allocation(const LoadedModel& model, const Build& build, bool copies_variables)
        : model_(model), build_(build), copies_variables_(copies_variables) {}

    int64_t run() && {
        create_records();
        add_tensors();
        prepare_kernels();
        kept_ += build_.pointer_bytes * requests_;
        keep_variables();
        const std::vector<Lodger> lodgers = make_plan();
        keep_edges();
        reach(place(lodgers));
        return round_up(peak_, buffer_alignment);
    }

private:
    /// The lodgers of one subgraph: one for each tensor, and then the working buffers.
    struct Part {
        size_t first_tensor = 0;
        IdVector<OperatorId, Range> working;
    };

    void reach(int64_t left_bytes) { peak_ = std::max(peak_, left_bytes + kept_); }
    void keep(int64_t bytes) { kept_ += round_up(bytes, buffer_alignment); }
    [[nodiscard]] int64_t request_table_bytes() const {
        return request_bytes * (requests_ + spare_requests);
    }

    void create_records() {
        keep(allocator_bytes);
        for (const LoadedSubgraph& subgraph : model_.subgraphs) {
            const Graph& graph = subgraph.graph;
            kept_ += build_.pointer_bytes *
                     (pointers_per_subgraph + pointers_per_tensor * std::ssize(graph.tensors) +
                      pointers_per_operator * std::ssize(graph.operators));
            for (const Operator& op : graph.operators) {
                const KernelEntry* kernel = kernel_of(op);
                kept_ += kernel == nullptr ? 0 : kernel->data_bytes;
            }
        }
        if (!model_.resource_bytes.empty()) {
            keep(resource_table_bytes + resource_entry_bytes * std::ssize(model_.resource_bytes));
        }
        for (const int64_t bytes : model_.resource_bytes) {
            keep(bytes);
        }
    }

    void add_tensors() {
        for (const LoadedSubgraph& subgraph : model_.subgraphs) {
            parts_.push_back({lodgers_.size()});
            for (const TensorId id : subgraph.graph.tensors.ids()) {
                const Tensor& tensor = subgraph.graph.tensors[id];
                const bool elsewhere = tensor.constant() || subgraph.is_handle[id] != 0 ||
                                       (tensor.variable && !tensor.arena_offset);
                lodgers_.push_back({elsewhere ? 0 : stored_bytes(tensor), tensor.arena_offset});
            }
        }
    }

    void prepare_kernels() {
        for (size_t index = 0; index < parts_.size(); ++index) {
            const Graph& graph = model_.subgraphs[index].graph;
            for (const Operator& op : graph.operators) {
                const KernelMemory memory = memory_of({graph, op}, build_);
                kept_ += memory.kept_bytes;
                reach(request_table_bytes() + preparing_bytes({graph, op}));
                const auto first = static_cast<int>(lodgers_.size());
                for (const int64_t bytes : memory.working) {
                    lodgers_.push_back({bytes});
                }
                parts_[index].working.push_back({first, static_cast<int>(lodgers_.size())});
                requests_ += std::ssize(memory.working);
            }
        }
    }

    void keep_variables() {
        for (const LoadedSubgraph& subgraph : model_.subgraphs) {
            for (const Tensor& tensor : subgraph.graph.tensors) {
                if (tensor.variable && (copies_variables_ || !tensor.arena_offset)) {
                    keep(stored_bytes(tensor));
                }
            }
        }
    }

    void keep_edges() {
        const Graph& graph = model_.subgraphs.front().graph;
        for (const auto* ids : {&graph.inputs, &graph.outputs}) {
            keep(build_.pointer_bytes * std::ssize(*ids));
            for (const TensorId id : *ids) {
                kept_ += id == no_tensor ? 0 : description_bytes(graph.tensors[id]);
            }
        }
    }

    std::vector<Lodger> make_plan() {
        if (!mark_lifetimes(0, 0)) {
            for (Lodger& lodger : lodgers_) {
                lodger.first = lodger.last = 0;
            }
        }
        const int64_t described = std::ssize(lodgers_);
        std::erase_if(lodgers_, [](const Lodger& lodger) { return lodger.bytes == 0; });
        reach(request_table_bytes() + build_.pointer_bytes * std::ssize(parts_) +
              lifetime_bytes * described + planner_entry_bytes * std::ssize(lodgers_));
        return std::move(lodgers_);
    }

    /// Each operator is a moment, and a subgraph runs within the operator that calls it. A tensor
    /// lives from its producer, or from the start if it has none, to the last operator that lists
    /// it. False for calls that nest or repeat without end; everything is then alive at once.
    bool mark_lifetimes(size_t index, int depth) {
        constexpr int deepest = 64, most_moments = 1 << 20;
        if (depth > deepest || now_ > most_moments) {
            return false;
        }
        const LoadedSubgraph& subgraph = model_.subgraphs[index];
        const auto mark = [&](const std::vector<TensorId>& ids, bool creates) {
            for (const TensorId id : ids) {
                if (id != no_tensor) {
                    Lodger& lodger = lodgers_[parts_[index].first_tensor + index_of(id)];
                    lodger.use(creates ? now_ : Lodger::start, now_);
                }
            }
        };
        mark(subgraph.graph.inputs, true);
        for (const OperatorId id : subgraph.graph.operators.ids()) {
            const Operator& op = subgraph.graph.operators[id];
            const int began = ++now_;
            mark(op.outputs, true);
            for (const int callee : op.callees) {
                ++now_;
                if (!mark_lifetimes(static_cast<size_t>(callee) + 1, depth + 1)) {
                    return false;
                }
            }
            mark(op.inputs, false);
            mark(op.outputs, false);
            const Range working = parts_[index].working[id];
            for (int i = working.begin; i < working.end; ++i) {
                lodgers_[static_cast<size_t>(i)].use(began, now_);
            }
        }
        mark(subgraph.graph.outputs, true);
        return true;
    }

    const LoadedModel& model_;
    Build build_;
    bool copies_variables_;
    std::vector<Part> parts_;
    std::vector<Lodger> lodgers_;
    int64_t kept_ = 0, peak_ = 0, requests_ = 0;
    int now_ = 0;
};

} // namespace

int64_t least_arena_bytes(const LoadedModel& model, const Build& build, bool copies_variables) {
    return Allocation(model, build, copies_variables).run();
}

} // namespace carina::micro
