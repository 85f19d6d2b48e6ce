// Turns a file's first subgraph into a verified Graph with fixed shapes.
#include "graph/graph_check.hpp"
#include "tflite/source_file.hpp"
#include "tflite/tflite.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina {
namespace {

void read_arena_plan(Graph& graph, const Bytes& plan) {
    std::vector<int32_t> words(file::arena_plan_header_words + graph.tensors.size());
    if (plan.size() < words.size() * sizeof(int32_t)) {
        throw Error(fmt::format("the {} metadata has {} bytes, too few for {} tensors",
                                file::arena_plan_name, plan.size(), graph.tensors.size()));
    }
    std::memcpy(words.data(), plan.data(), words.size() * sizeof(int32_t));
    for (const TensorId id : graph.tensors.ids()) {
        const int32_t offset = words[file::arena_plan_header_words + index_of(id)];
        graph.tensors[id].arena_offset = offset < 0 ? std::nullopt : std::optional<int64_t>(offset);
    }
}

/// The other subgraphs and the signatures are only copied, but that must not fail later.
void check_the_rest(file::SourceFile& source) {
    const file::Model& model = source.model();
    for (size_t i = 1; i < model.subgraphs()->size(); ++i) {
        const Graph other = source.subgraph(i);
        try {
            verify_storage(other);
        } catch (const Error& error) {
            throw Error(fmt::format("subgraph {}: {}", i, error.what()));
        }
    }
    for (size_t i = 0; i < file::count(model.signatures()); ++i) {
        const file::Signature& signature = *model.signatures()->Get(i);
        if (signature.subgraph() >= model.subgraphs()->size()) {
            throw Error(fmt::format("signature {} is for subgraph {}, but the model has {}", i,
                                    signature.subgraph(), model.subgraphs()->size()));
        }
        const size_t tensors = file::count(model.subgraphs()->Get(signature.subgraph())->tensors());
        for (const auto* list : {signature.inputs(), signature.outputs()}) {
            for (size_t k = 0; k < file::count(list); ++k) {
                if (list->Get(k)->tensor() >= tensors) {
                    throw Error(fmt::format("signature {} names tensor {}, but there are only {}",
                                            i, list->Get(k)->tensor(), tensors));
                }
            }
        }
    }
}

/// Whether a size after the first is open, and the file gives no value for it but the filler 1.
bool open_beyond_batch(const file::Tensor& stored) {
    const std::vector<int> open = file::values_of(stored.open_shape());
    const std::vector<int> shape = file::values_of(stored.shape());
    for (size_t axis = 1; axis < open.size(); ++axis) {
        if (open[axis] < 0 && (axis >= shape.size() || shape[axis] <= 1)) {
            return true;
        }
    }
    return false;
}

void fix_batch(Graph& graph, const file::Subgraph& stored) {
    for (const TensorId id : graph.tensors.ids()) {
        Tensor& tensor = graph.tensors[id];
        tensor.dynamic = tensor.dynamic && open_beyond_batch(*stored.tensors()->Get(index_of(id)));
    }
}

} // namespace

Graph read_tflite(const Bytes& file) {
    file::SourceFile source(file);
    Graph graph = source.subgraph(0);
    graph.source = file;
    for (Metadata& entry : source.metadata()) {
        if (entry.name == file::arena_plan_name) {
            read_arena_plan(graph, entry.data);
        } else {
            graph.metadata.push_back(std::move(entry));
        }
    }
    check_the_rest(source);
    fix_batch(graph, *source.model().subgraphs()->Get(0));
    verify_graph(graph);
    return graph;
}

} // namespace carina
