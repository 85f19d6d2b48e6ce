// Turns a file's first subgraph into a Graph with fixed shapes.
#include "format_tflite/empty_tensors.hpp"
#include "format_tflite/free_axes.hpp"
#include "format_tflite/source_file.hpp"
#include "format_tflite/tflite.hpp"
#include "graph/graph_check.hpp"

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

/// TFLite's metadata tools append one, whose last record has 22 bytes.
bool ends_in_archive(const Bytes& file) {
    constexpr size_t record_bytes = 22;
    return file.size() > record_bytes &&
           file.text().substr(file.size() - record_bytes).starts_with("PK\5\6");
}

} // namespace

bool is_tflite(const Bytes& file) {
    return file.size() >= 8 && file.text().substr(4, 4) == "TFL3";
}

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
    }
    return graph;
}

} // namespace carina
