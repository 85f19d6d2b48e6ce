// A WHILE whose counters are known while compiling becomes its body, once for each turn. The turns
// share their weights, and the loop runs in one call instead of one for each turn.
#include "edits.hpp"
#include "passes.hpp"

#include <algorithm>
#include <map>

namespace carina::passes {
namespace {

using Tensors = std::vector<TensorId>;

/// Each operator takes about 100 bytes of commands, and a longer loop is not worth that flash.
constexpr size_t most_operators = 2048;

std::optional<int64_t> counted(const std::string& type, int64_t a, int64_t b) {
    const std::map<std::string_view, int64_t> results{{"ADD", a + b},
                                                      {"SUB", a - b},
                                                      {"MUL", a * b},
                                                      {"LESS", a < b},
                                                      {"LESS_EQUAL", a <= b},
                                                      {"GREATER", a > b},
                                                      {"GREATER_EQUAL", a >= b},
                                                      {"EQUAL", a == b},
                                                      {"NOT_EQUAL", a != b},
                                                      {"LOGICAL_AND", a != 0 && b != 0},
                                                      {"LOGICAL_OR", a != 0 || b != 0}};
    const auto found = results.find(type);
    return found == results.end() || std::abs(found->second) > INT32_MAX
               ? std::nullopt
               : std::optional(found->second);
}

class Unrolling {
public:
    explicit Unrolling(Graph& graph) : graph_(graph) {}

    /// The operators that take the loop's place, if it can be unrolled.
    std::optional<std::vector<Operator>> run(const Operator& loop) && {
        Tensors carried = loop.inputs;
        for (size_t turn = 0; turn < most_operators && made_.size() <= most_operators; ++turn) {
            const size_t before = made_.size();
            const std::optional<Tensors> test = call(loop.callees[0], carried);
            const auto again = test && test->size() == 1 ? counter(test->front()) : std::nullopt;
            made_.resize(before);
            if (again == 0) {
                for (size_t i = 0; i < carried.size(); ++i) {
                    made_.push_back(make_reshape(graph_, carried[i], loop.outputs[i]));
                }
                return std::move(made_);
            }
            const std::optional<Tensors> next =
                again ? call(loop.callees[1], carried) : std::nullopt;
            if (!next || !std::ranges::equal(*next, loop.outputs, [&](TensorId a, TensorId b) {
                    return is_like(graph_.tensors[a], graph_.tensors[b]);
                })) {
                break;
            }
            carried = *next;
        }
        return std::nullopt;
    }

private:
    static bool is_like(const Tensor& a, const Tensor& b) {
        return a.type == b.type && a.shape == b.shape && is_plain(a) && is_plain(b);
    }

    [[nodiscard]] std::optional<int64_t> counter(TensorId id) const {
        const Tensor& tensor = graph_.tensors[id];
        const bool counts = (tensor.type == DataType::Int32 || tensor.type == DataType::Bool) &&
                            tensor.quantisation.scales.empty();
        return counts && tensor.constant() && tensor.elements() == 1
                   ? std::optional(tensor.integers()[0])
                   : std::nullopt;
    }

    /// Adds a body's operators, and gives its results.
    std::optional<Tensors> call(int number, const Tensors& arguments) {
        const Graph& body = graph_.bodies[number];
        if (!std::ranges::equal(body.inputs, arguments, [&](TensorId own, TensorId given) {
                return is_like(body.tensors[own], graph_.tensors[given]);
            })) {
            return std::nullopt;
        }
        std::map<TensorId, TensorId> variables;
        const auto ours = [&](TensorId id) {
            if (id == no_tensor) {
                return id;
            }
            auto& known = body.tensors[id].constant() ? constants_[number] : variables;
            if (!known.contains(id)) {
                known[id] = graph_.tensors.add(body.tensors[id]);
                graph_.tensors.back().origin.reset();
                graph_.tensors.back().name += "'"; // Names need not differ between graphs.
            }
            return known[id];
        };
        for (size_t i = 0; i < arguments.size(); ++i) {
            // The runtime copies the bytes, whatever their scales.
            if (body.tensors[body.inputs[i]].quantisation ==
                graph_.tensors[arguments[i]].quantisation) {
                variables[body.inputs[i]] = arguments[i];
            } else {
                made_.push_back(make_reshape(graph_, arguments[i], ours(body.inputs[i])));
            }
        }
        for (Operator op : body.operators) {
            std::ranges::transform(op.inputs, op.inputs.begin(), ours);
            std::ranges::transform(op.outputs, op.outputs.begin(), ours);
            op.origin.reset();
            if (!add(std::move(op))) {
                return std::nullopt;
            }
        }
        Tensors results = body.outputs;
        std::ranges::transform(results, results.begin(), ours);
        return results;
    }

    bool add(Operator op) {
        if (op.inputs.size() == 2 && op.outputs.size() == 1 && op.inputs[1] != no_tensor &&
            op.attributes.activation == Activation::None) {
            const auto a = counter(op.inputs[0]), b = counter(op.inputs[1]);
            Tensor& output = graph_.tensors[op.outputs[0]];
            if (const auto value = a && b ? counted(op.type, *a, *b) : std::nullopt;
                value && output.elements() == 1) {
                output.data = pack(output.type, {*value});
                return true;
            }
        }
        const auto is_real = [&](TensorId id) { return graph_.tensors[id].type > DataType::Int64; };
        if (!is_plain(graph_, op) || !op.intermediates.empty() ||
            std::ranges::any_of(op.outputs, is_real)) {
            return false;
        }
        made_.push_back(std::move(op));
        return true;
    }

    Graph& graph_;
    std::vector<Operator> made_;
    std::map<int, std::map<TensorId, TensorId>> constants_; ///< Of each body; all turns share them.
};

bool is_called(const Graph& graph, int body) {
    return std::ranges::any_of(
               graph.operators,
               [&](const Operator& op) { return std::ranges::count(op.callees, body) > 0; }) ||
           std::ranges::any_of(graph.bodies,
                               [&](const Graph& each) { return is_called(each, body); });
}

bool is_loop(const Graph& graph, const Operator& op) {
    const auto is_sound = [&](int body) {
        return static_cast<size_t>(body) < graph.bodies.size() && graph.bodies[body].notes.empty();
    };
    return op.type == "WHILE" && op.callees.size() == 2 && op.inputs.size() == op.outputs.size() &&
           std::ranges::all_of(op.callees, is_sound);
}

} // namespace

void unroll_loops(Graph& graph) {
    IdVector<OperatorId, Operator> result;
    std::vector<int> written_out;
    for (Operator& op : graph.operators) {
        const size_t tensors = graph.tensors.size();
        if (auto turns = is_loop(graph, op) ? Unrolling(graph).run(op) : std::nullopt) {
            std::ranges::move(*turns, std::back_inserter(result));
            std::ranges::copy(op.callees, std::back_inserter(written_out));
        } else {
            graph.tensors.resize(tensors);
            result.push_back(std::move(op));
        }
    }
    graph.operators = std::move(result);
    for (const int body : written_out) {
        if (!is_called(graph, body)) {
            graph.bodies[body] = {};
        }
    }
}

} // namespace carina::passes
