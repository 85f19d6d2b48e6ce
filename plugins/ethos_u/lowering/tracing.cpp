#include "ethos_u/lowering/tracing.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"

#include <algorithm>
#include <numeric>

namespace carina::ethos_u {
namespace {

/// How many operators back two operands are searched for a common root.
constexpr size_t max_fork_depth = 12;

Trace8 combined(const Evaluator& evaluate, Trace8 a, const std::vector<double>& b) {
    std::ranges::transform(a.values, b, a.values.begin(), std::cref(evaluate));
    return a;
}

} // namespace

Bytes table_of(const Trace8& trace) {
    std::vector<uint8_t> bytes;
    for (const double value : trace.values) {
        bytes.push_back(static_cast<uint8_t>(static_cast<int>(value)));
    }
    return Bytes(std::move(bytes));
}

std::vector<Trace8> Tracer::lineage(TensorId tensor, size_t depth) const {
    std::vector<Trace8> ways;
    if (const DataType type = graph_.tensors[tensor].type; is_8_bit(type)) {
        ways.push_back({tensor, std::vector<double>(256)});
        std::iota(ways[0].values.begin(), ways[0].values.end(), bounds_of(type).min);
    } else if (traces_[tensor]) {
        ways.push_back(*traces_[tensor]);
    }
    while (!ways.empty() && ways.size() < depth && traces_[ways.back().root]) {
        const Trace8& near = ways.back();
        const int first = bounds_of(graph_.tensors[near.root].type).min;
        Trace8 far = *traces_[near.root];
        for (double& value : far.values) {
            value = near.values[static_cast<size_t>(value - first)];
        }
        ways.push_back(std::move(far));
    }
    return ways;
}

void Tracer::follow(const Node& node, const Rule& rule) {
    const size_t last = node.op.kind == OperatorKind::Table ? 0 : node.op.inputs.size() - 1;
    const std::optional<double> right = last == 0 ? 0 : uniform_value(node.input(last));
    const std::optional<double> left = right ? std::nullopt : uniform_value(node.input(0));
    const size_t depth = left || right ? 1 : max_fork_depth;
    const auto ways_of = [&](size_t index) {
        const bool broadcast = node.input(index).elements() != node.output().elements();
        return broadcast ? std::vector<Trace8>{} : lineage(node.input_id(index), depth);
    };
    std::optional<Trace8>& result = traces_[node.output_id()];
    const std::vector<Trace8> seconds = right ? std::vector<Trace8>{} : ways_of(last);
    if (left) {
        if (!seconds.empty()) {
            result = combined(rule.evaluator(node), {seconds[0].root, std::vector(256, *left)},
                              seconds[0].values);
        }
        return;
    }
    for (const Trace8& first : ways_of(0)) {
        const auto second = std::ranges::find(seconds, first.root, &Trace8::root);
        if (right || second != seconds.end()) {
            result = combined(rule.evaluator(node), first,
                              right ? std::vector(256, *right) : second->values);
            return;
        }
    }
}

} // namespace carina::ethos_u
