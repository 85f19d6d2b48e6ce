#include "pipeline/bodies.hpp"

#include "graph/graph_check.hpp"

#include <carina/inference.hpp>

#include <algorithm>
#include <carina/error.hpp>
#include <set>

namespace carina {
namespace {

constexpr int deepest = 64;

bool have_like_shapes(const Graph& a, std::span<const TensorId> as, const Graph& b,
                      std::span<const TensorId> bs) {
    return std::ranges::equal(as, bs, [&](TensorId x, TensorId y) {
        return x != no_tensor && y != no_tensor && !a.tensors[x].dynamic &&
               a.tensors[x].shape == b.tensors[y].shape;
    });
}

/// Who calls whom.
struct Survey {
    explicit Survey(const Graph& main) : bodies(main.bodies) {
        visit(main, 0);
        for (int number = 0; number < std::ssize(bodies); ++number) {
            enter(number, 0);
        }
        std::erase_if(order, [&](int number) {
            return bodies[number].tensors.empty() || starts.contains(number);
        });
    }

    void enter(int number, int depth) {
        if (number < 0 || number >= std::ssize(bodies) || depth > deepest ||
            open.contains(number)) {
            is_tangled = true;
        } else if (seen.insert(number).second) {
            open.insert(number);
            visit(bodies[number], depth + 1);
            open.erase(number);
            order.push_back(number);
        }
    }

    void visit(const Graph& graph, int depth) {
        for (const Operator& op : graph.operators) {
            for (const int number : op.callees) {
                enter(number, depth);
                ++callers[number];
                if (op.outputs.empty() && op.inputs.empty()) {
                    starts.insert(number);
                } else if (!is_tangled && !suits(graph, op, number)) {
                    changing.insert(op.callees.begin(), op.callees.end());
                }
            }
        }
    }

    /// A branch does not take the condition, and a condition gives only that.
    [[nodiscard]] bool suits(const Graph& graph, const Operator& op, int number) const {
        const Graph& body = bodies[number];
        return body.inputs.size() <= op.inputs.size() &&
               have_like_shapes(graph, std::span(op.inputs).last(body.inputs.size()), body,
                                body.inputs) &&
               (have_like_shapes(graph, op.outputs, body, body.outputs) ||
                (op.type == "WHILE" && number == op.callees[0]));
    }

    [[nodiscard]] std::optional<Fallback> obstacle(int number) const {
        if (is_tangled) {
            return Fallback{{},
                            "The model's subgraphs call themselves, or nest too deeply",
                            "Write the recursion as a loop"};
        }
        if (std::ranges::any_of(bodies[number].tensors, &Tensor::variable)) {
            return Fallback{{},
                            "Its subgraph has variable tensors, which the runtime keeps safe only "
                            "in the first subgraph",
                            "Export that function as a model of its own, or pass its state as "
                            "inputs and outputs"};
        }
        std::string fault = changing.contains(number) ? "they differ from its caller's" : "";
        try {
            verify_source(bodies[number]);
        } catch (const Error& error) {
            fault = error.what();
        }
        return fault.empty()
                   ? std::nullopt
                   : std::optional(Fallback{{},
                                            "The shapes of its subgraph are not settled: " + fault,
                                            "Export the model with fixed shapes"});
    }

    const std::vector<Graph>& bodies;
    std::vector<int> order;
    std::map<int, int> callers;
    std::set<int> seen, open, changing;
    std::set<int> starts; ///< They run once, to give variables their first values.
    bool is_tangled = false;
};

Compilation left_alone(const Graph& body, Fallback why) {
    Compilation result{.graph = body};
    for (const OperatorId id : body.operators.ids()) {
        why.source = id;
        result.workload.fallbacks.push_back(why);
    }
    return result;
}

/// The end of what must outlast an inference.
int64_t lasting_end(const Compilation& main) {
    int64_t end = 0;
    const Graph& model = main.binary.model;
    for (const TensorId id : model.tensors.ids()) {
        const Tensor& tensor = model.tensors[id];
        if (tensor.arena_offset &&
            (tensor.variable ||
             (main.program.keeps_inputs && std::ranges::count(model.inputs, id) > 0))) {
            end = std::max(end, *tensor.arena_offset + tensor.size_bytes());
        }
    }
    const int shared = main.program.shared_region;
    return shared == 0 ? end
                       : std::max(end, main.program.region_offsets[shared] +
                                           main.program.region_bytes[shared]);
}

} // namespace

void Bodies::compile(const Graph& main, const std::optional<Fallback>& refusal,
                     const Compile& one) {
    Survey survey(main);
    for (const int number : survey.order) {
        bodies_[number].callers = survey.callers[number];
    }
    for (const int number : survey.order) {
        const std::optional<Fallback> why = refusal ? refusal : survey.obstacle(number);
        Body& body = bodies_[number];
        body.compiled =
            why ? left_alone(main.bodies[number], *why)
                : one(main.bodies[number], std::distance(bodies_.begin(), bodies_.find(number)));
        body.arena_bytes = planned_arena_bytes(body.compiled.binary.model);
        order_.push_back(number);
    }
    if (!use_the_npu()) {
        for (auto& [number, body] : bodies_) {
            body.arena_bytes = 0;
        }
    }
}

bool Bodies::use_the_npu() const {
    return std::ranges::any_of(
        bodies_, [](const auto& entry) { return !entry.second.compiled.binary.calls.empty(); });
}

// A loop's condition and its body never run at once, and nor do two branches.
int64_t Bodies::reserved_bytes(const Operator& op) const {
    int64_t bytes = 0;
    for (const int number : op.callees) {
        if (const auto body = bodies_.find(number);
            body != bodies_.end() && body->second.callers == 1) {
            bytes = std::max(bytes, body->second.arena_bytes);
        }
    }
    return bytes;
}

void Bodies::reserve(Graph& graph) const {
    for (Operator& op : graph.operators) {
        if (const int64_t bytes = reserved_bytes(op); bytes > 0) {
            op.outputs.push_back(graph.tensors.add({.name = "the arena of " + op.type,
                                                    .type = DataType::UInt8,
                                                    .shape = {static_cast<int>(bytes)}}));
        }
    }
}

void Bodies::place_callees(Graph& model) {
    for (Operator& op : model.operators) {
        if (reserved_bytes(op) == 0) {
            continue;
        }
        const int64_t offset = model.tensors[op.outputs.back()].arena_offset.value_or(0);
        op.outputs.pop_back();
        for (const int number : op.callees) {
            if (bodies_[number].callers == 1) {
                offsets_[number] = offset;
            }
        }
    }
}

void Bodies::join(Compilation& main) && {
    Graph& model = main.binary.model;
    for (Graph& body : model.bodies) {
        std::ranges::for_each(body.tensors, [](Tensor& tensor) { tensor.arena_offset.reset(); });
    }
    place_callees(model);
    // Further entry points share all but what must last. A body with several callers shares
    // nothing.
    const int64_t entry_offset = lasting_end(main);
    std::vector<int> outermost_first(order_.rbegin(), order_.rend());
    int64_t top = planned_arena_bytes(model);
    for (const auto& [number, body] : bodies_) {
        top =
            body.callers == 0
                ? std::max(top, round_up(entry_offset, main.cpu_alignment_bytes) + body.arena_bytes)
                : top;
    }
    for (const int number : outermost_first) {
        Body& body = bodies_[number];
        if (body.arena_bytes == 0) {
            continue;
        }
        const int64_t own =
            round_up(body.callers == 0 ? entry_offset : top, main.cpu_alignment_bytes);
        const int64_t offset = offsets_.try_emplace(number, own).first->second;
        top = std::max(top, offset + body.arena_bytes);
        Graph& placed = model.bodies[number] = body.compiled.binary.model;
        for (Tensor& tensor : placed.tensors) {
            tensor.arena_offset =
                tensor.arena_offset ? std::optional(*tensor.arena_offset + offset) : std::nullopt;
        }
        place_callees(placed);
        Program& program = main.program;
        program.arena_bytes =
            std::max(program.arena_bytes,
                     offset + body.compiled.program.arena_bytes - program.region_offsets[0]);
        program.cache_bytes = std::max(program.cache_bytes, body.compiled.program.cache_bytes);
    }
    for (auto& [number, body] : bodies_) {
        for (Call call : body.compiled.binary.calls) {
            call.body = number;
            call.arena_offset += offsets_[number];
            main.binary.calls.push_back(std::move(call));
        }
        main.bodies.push_back(std::move(body.compiled));
    }
}

} // namespace carina
