// Turns a file's first subgraph into a verified Graph with fixed shapes.
#include "graph/empty_tensors.hpp"
#include "graph/graph_check.hpp"
#include "tflite/source_file.hpp"
#include "tflite/tflite.hpp"

#include <carina/error.hpp>
#include <carina/shapes.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace carina {
namespace {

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

/// Planning takes time and memory for each row, and any axis but the last may become the rows.
void check_axes(const Graph& graph) {
    constexpr int longest_axis = 1 << 22;
    for (const TensorId id : graph.tensors.ids()) {
        const Tensor& tensor = graph.tensors[id];
        int64_t rows = 1;
        for (size_t axis = 0; axis + 1 < tensor.shape.size(); ++axis) {
            if (rows > longest_axis) {
                throw Error(fmt::format("tensor {} '{}': its axes before the last two multiply to "
                                        "more than the limit of {}",
                                        index_of(id), tensor.name, longest_axis));
            }
            rows *= std::max(tensor.shape[axis], 0);
            if (tensor.shape[axis] > longest_axis) {
                throw Error(fmt::format("tensor {} '{}': it has a dimension of {}; the limit for "
                                        "any but the last is {}",
                                        index_of(id), tensor.name, tensor.shape[axis],
                                        longest_axis));
            }
        }
    }
}

/// TFLite's metadata tools append one, whose last record has 22 bytes.
bool ends_in_archive(const Bytes& file) {
    constexpr size_t record_bytes = 22;
    return file.size() > record_bytes &&
           file.text().substr(file.size() - record_bytes).starts_with("PK\5\6");
}

} // namespace

Graph read_tflite(const Bytes& file, const std::vector<InputShape>& input_shapes) {
    file::SourceFile source(file);
    Graph graph = source.subgraph(0);
    graph.source = file;
    for (Metadata& entry : source.metadata()) {
        if (entry.name == file::arena_plan_name) {
            file::read_arena_plan(graph, entry.data, 0);
        } else {
            graph.metadata.push_back(std::move(entry));
        }
    }
    if (ends_in_archive(file)) {
        graph.notes.emplace_back("the ZIP archive at the end of the model (its label files) is not "
                                 "copied to the compiled model");
    }
    check_the_rest(source);
    verify_storage(graph);
    // A compiled model is only run or inspected, and other compilers are lax about its shapes.
    const auto planned_custom = [&](const Operator& op) {
        return op.kind == OperatorKind::Custom && std::ranges::any_of(op.outputs, [&](TensorId id) {
                   return id != no_tensor && graph.tensors[id].arena_offset;
               });
    };
    if (std::ranges::none_of(graph.operators, planned_custom)) {
        fix_free_axes(graph, input_shapes);
        set_aside_empty_tensors(graph);
        check_axes(graph);
        verify_graph(graph);
    }
    return graph;
}

} // namespace carina
