#include "ethos_u/lowering/tracing.hpp"

#include "ethos_u/lowering/numbers/scales.hpp"

#include <algorithm>
#include <numeric>

namespace carina::ethos_u {
namespace {

/// How many operators back two operands are searched for a common root.
constexpr size_t max_fork_depth = 12;

Dependence combined(const Evaluator& evaluate, Dependence a, const std::vector<double>& b) {
    std::ranges::transform(a.values, b, a.values.begin(), std::cref(evaluate));
    return a;
}

} // namespace

Bytes table_of(const Dependence& trace) {
    std::vector<uint8_t> bytes;
    for (const double value : trace.values) {
        bytes.push_back(static_cast<uint8_t>(static_cast<int>(value)));
    }
    return Bytes(std::move(bytes));
}

std::vector<Dependence> Tracer::lineage(TensorId tensor, size_t depth) const {
    std::vector<Dependence> ways;
    if (const DataType type = graph_.tensors[tensor].type;
        is_8_bit(type) || type == DataType::Int16) {
        ways.push_back({tensor, std::vector<double>(size_t{1} << 8 * size_of(type))});
        std::iota(ways[0].values.begin(), ways[0].values.end(), bounds_of(type).min);
    } else if (traces_[tensor]) {
        ways.push_back(*traces_[tensor]);
    }
    while (!ways.empty() && ways.size() < depth && !ways.back().is_wide() &&
           traces_[ways.back().root]) {
        const Dependence& near = ways.back();
        const int first = bounds_of(graph_.tensors[near.root].type).min;
        Dependence far = *traces_[near.root];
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
        const bool is_followed =
            node.input(index).type != DataType::Int16 || node.op.kind == OperatorKind::Dequantise;
        return broadcast || !is_followed ? std::vector<Dependence>{}
                                         : lineage(node.input_id(index), depth);
    };
    std::optional<Dependence>& result = traces_[node.output_id()];
    const std::vector<Dependence> seconds = right ? std::vector<Dependence>{} : ways_of(last);
    if (left) {
        if (!seconds.empty()) {
            result = combined(rule.evaluator(node),
                              {seconds[0].root, std::vector(seconds[0].values.size(), *left)},
                              seconds[0].values);
        }
        return;
    }
    for (const Dependence& first : ways_of(0)) {
        const auto second = std::ranges::find(seconds, first.root, &Dependence::root);
        if (right || second != seconds.end()) {
            result = combined(rule.evaluator(node), first,
                              right ? std::vector(first.values.size(), *right) : second->values);
            break;
        }
    }
    // No table leads from one width to the other.
    if (const DataType type = node.output().type;
        result && node.input().type == DataType::Float32 && type != DataType::Float32 &&
        result->is_wide() != (type == DataType::Int16)) {
        result.reset();
    }
}

} // namespace carina::ethos_u
