#include "reporting/dump.hpp"

#include <fmt/format.h>

namespace carina {
namespace {

std::string print(const Graph& graph, TensorId id) {
    if (id == no_tensor) {
        return "none";
    }
    const Tensor& tensor = graph.tensors[id];
    std::string text =
        fmt::format("%{} {}[{}]", index_of(id), name_of(tensor.type), fmt::join(tensor.shape, ","));
    const Quantisation& quantisation = tensor.quantisation;
    if (quantisation.scales.size() == 1) {
        text +=
            fmt::format(" scale {} zero {}", quantisation.scales[0], quantisation.zero_points[0]);
    } else if (!quantisation.scales.empty()) {
        text += fmt::format(" scales on axis {}", quantisation.axis);
    }
    constexpr int64_t few = 8;
    const bool indices = tensor.type == DataType::Int32 || tensor.type == DataType::Int64;
    if (tensor.constant() && indices && !tensor.opaque && tensor.elements() <= few) {
        text += fmt::format(" = {{{}}}", fmt::join(tensor.integers(), ","));
    } else if (tensor.constant()) {
        text += " constant";
    }
    text += tensor.variable ? " variable" : "";
    text += tensor.dynamic ? " dynamic" : "";
    if (tensor.arena_offset) {
        text += fmt::format(" at {}", *tensor.arena_offset);
    }
    return fmt::format("{} '{}'", text, tensor.name);
}

/// The attributes that shape a window or clamp a result, where they are not the usual ones.
std::string print(const Attributes& a) {
    std::string text;
    const auto pair = [&](const char* name, int y, int x) {
        text += y == 1 && x == 1 ? "" : fmt::format(" {} {}x{}", name, y, x);
    };
    pair("filter", a.filter_height, a.filter_width);
    pair("stride", a.stride_y, a.stride_x);
    pair("dilation", a.dilation_y, a.dilation_x);
    text += a.same_padding ? " same" : "";
    text += a.axis == 0 ? "" : fmt::format(" axis {}", a.axis);
    constexpr const char* activations[] = {"", " relu", " relu-1..1", " relu6", " tanh", " sign"};
    return text + activations[static_cast<size_t>(a.activation)];
}

std::string print(const char* label, const IntegerRescale& rescale) {
    if (rescale == IntegerRescale{}) {
        return "";
    }
    const size_t count = rescale.multipliers.size();
    return fmt::format(" {} (x - {}){} + {}", label, rescale.zero_in,
                       count == 1
                           ? fmt::format(" * {} >> {}", rescale.multipliers[0], rescale.shifts[0])
                       : count > 1 ? " scaled by channel"
                                   : "",
                       rescale.zero_out);
}

std::string print(const IntegerSettings& s) {
    const bool clamps = s.clamp_min != INT32_MIN || s.clamp_max != INT32_MAX;
    return print("first", s.operands[0]) + print("second", s.operands[1]) +
           print("result", s.result) +
           (clamps ? fmt::format(" clamp {}..{}", s.clamp_min, s.clamp_max) : "");
}

} // namespace

std::string print(const Graph& graph) {
    std::string text;
    const auto list = [&](const char* label, const std::vector<TensorId>& ids) {
        for (const TensorId id : ids) {
            text += fmt::format("{} {}\n", label, print(graph, id));
        }
    };
    list("input", graph.inputs);
    for (const OperatorId id : graph.operators.ids()) {
        const Operator& op = graph.operators[id];
        text += fmt::format("{}: {}{}{}\n", index_of(id), op.type, print(op.attributes),
                            print(op.integer));
        list("    in ", op.inputs);
        list("    out", op.outputs);
    }
    list("output", graph.outputs);
    return text;
}

} // namespace carina
