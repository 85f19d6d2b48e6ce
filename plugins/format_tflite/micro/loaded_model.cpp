#include "format_tflite/micro/loaded_model.hpp"

#include "format_tflite/micro/kernels.hpp"
#include "format_tflite/source_file.hpp"

#include <map>

namespace carina::micro {
namespace {

/// Finds the resource variables: a VAR_HANDLE names one, and what is assigned to it gives its size.
class Resources {
public:
    void add(LoadedSubgraph& subgraph, const file::Subgraph& stored) {
        const Graph& graph = subgraph.graph;
        std::map<TensorId, Name> names;
        for (const OperatorId id : graph.operators.ids()) {
            const Operator& op = graph.operators[id];
            const auto* handle = stored.operators()->Get(index_of(id))->options_as_VariableHandle();
            if (handle != nullptr && !op.outputs.empty() && op.outputs[0] != no_tensor) {
                subgraph.is_handle[op.outputs[0]] = 1;
                const Name name{GetString(handle->container()), GetString(handle->name())};
                names[op.outputs[0]] = name;
                sizes_.try_emplace(name, 0);
            } else if (op.type == "ASSIGN_VARIABLE" && !op.inputs.empty() &&
                       names.contains(op.inputs[0])) {
                int64_t& size = sizes_[names[op.inputs[0]]];
                size = std::max(size, stored_bytes(Operands{graph, op}.input(1)));
            }
        }
    }

    [[nodiscard]] std::vector<int64_t> sizes() const {
        std::vector<int64_t> result;
        result.reserve(sizes_.size());
        for (const auto& [name, size] : sizes_) {
            result.push_back(size);
        }
        return result;
    }

private:
    using Name = std::pair<std::string, std::string>;
    std::map<Name, int64_t> sizes_;
};

} // namespace

int64_t stored_bytes(const Tensor& tensor) {
    return tensor.type == DataType::Other ? 8 * tensor.elements() : tensor.size_bytes();
}

LoadedModel load(const Bytes& file) {
    file::SourceFile source(file);
    Bytes plan;
    for (const Metadata& entry : source.metadata()) {
        plan = entry.name == file::arena_plan_name ? entry.data : plan;
    }
    LoadedModel model;
    Resources resources;
    size_t tensors_before = 0;
    for (const file::Subgraph* stored : *source.model().subgraphs()) {
        LoadedSubgraph subgraph{source.subgraph(model.subgraphs.size())};
        const size_t tensors = tensors_before + subgraph.graph.tensors.size();
        // A source model may have a plan of its own, for its first subgraph only.
        if (plan.size() / sizeof(int32_t) >= file::arena_plan_header_words + tensors) {
            file::read_arena_plan(subgraph.graph, plan, tensors_before);
        }
        tensors_before = tensors;
        subgraph.is_handle.resize(subgraph.graph.tensors.size());
        resources.add(subgraph, *stored);
        model.subgraphs.push_back(std::move(subgraph));
    }
    model.resource_bytes = resources.sizes();
    return model;
}

} // namespace carina::micro
