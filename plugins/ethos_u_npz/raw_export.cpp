// The raw form of a model, for runtimes without TFLite Micro: the driver's payload, the constants,
// and where in which region everything else lies. The keys are those of Vela's raw output.
#include "archive.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <carina/error.hpp>
#include <carina/exporter.hpp>
#include <carina/plugin.hpp>

#include <fmt/core.h>

namespace carina::npz {
namespace {

namespace region = ethos_u::region;

constexpr size_t axes = 6;

void require_one_call(const Compilation& compilation) {
    if (const auto& fallbacks = compilation.workload.fallbacks; !fallbacks.empty()) {
        const Fallback& first = fallbacks.front();
        throw Error(fmt::format("raw output needs a model that is wholly on the NPU, and this one "
                                "has {} on the CPU. The first is {} '{}': {}",
                                fallbacks.size(), compilation.graph.operators[first.source].type,
                                name_of(compilation.graph, first.source), first.reason));
    }
    if (compilation.binary.calls.size() != 1) {
        throw Error(fmt::format("raw output holds one command stream, and this model has {}",
                                compilation.binary.calls.size()));
    }
}

void add_scratch(std::vector<Array>& arrays, const std::string& name, int64_t size_bytes,
                 int64_t number) {
    arrays.push_back(integers(name + "_shape", {size_bytes}, {1}));
    arrays.push_back(integers(name + "_region", {number}, {}));
    arrays.push_back(integers(name + "_size", {size_bytes}, {}));
}

void add_tensors(std::vector<Array>& arrays, const std::string& role, const Graph& model,
                 const std::vector<TensorId>& ids) {
    std::vector<int64_t> shapes, element_bytes, offsets;
    for (const TensorId id : ids) {
        const Tensor& tensor = model.tensors[id];
        if (!tensor.arena_offset || tensor.shape.size() > axes) {
            throw Error(fmt::format("raw output cannot describe the {} '{}': it must lie in the "
                                    "arena and have at most {} axes",
                                    role, tensor.name, axes));
        }
        shapes.insert(shapes.end(), axes - tensor.shape.size(), 1);
        shapes.insert(shapes.end(), tensor.shape.begin(), tensor.shape.end());
        element_bytes.push_back(size_of(tensor.type));
        offsets.push_back(*tensor.arena_offset);
    }
    const size_t count = ids.size();
    arrays.push_back(integers(role + "_shape", shapes, {count, axes}));
    arrays.push_back(integers(role + "_elem_size", element_bytes, {count}));
    arrays.push_back(
        integers(role + "_region", std::vector<int64_t>(count, region::arena), {count}));
    arrays.push_back(integers(role + "_offset", offsets, {count}));
}

std::vector<TensorId> variables_of(const Graph& model) {
    std::vector<TensorId> variables;
    for (const TensorId id : model.tensors.ids()) {
        if (model.tensors[id].variable && model.tensors[id].arena_offset) {
            variables.push_back(id);
        }
    }
    return variables;
}

class RawExporter : public Exporter {
public:
    [[nodiscard]] std::vector<OutputFile> run(const Compilation& compilation,
                                              const Simulator& /*simulator*/) const override {
        require_one_call(compilation);
        const Call& call = compilation.binary.calls.front();
        const Graph& model = compilation.binary.model;
        const Program& program = compilation.program;
        std::vector<Array> arrays{byte_string("cmd_data", call.payload),
                                  byte_string("weight_data", call.constants),
                                  integers("weight_region", {region::constants}, {})};
        add_scratch(arrays, "scratch", program.arena_bytes, region::arena);
        add_scratch(arrays, "scratch_fast", program.cache_bytes,
                    program.cache_bytes > 0 ? region::cache : 0);
        add_tensors(arrays, "input", model, model.inputs);
        add_tensors(arrays, "output", model, model.outputs);
        add_tensors(arrays, "variable", model, variables_of(model));
        return {{"", archive(arrays)}};
    }
};

} // namespace
} // namespace carina::npz

CARINA_PLUGIN("ethos_u_npz", CARINA_VERSION, registry) {
    registry.add<carina::Exporter, carina::npz::RawExporter>(
        "npz", "The command stream, constants and addresses, for runtimes without TFLite Micro.");
}
