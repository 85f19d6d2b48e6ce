// Turns a file's first subgraph into a Graph with fixed shapes, and the others into its bodies.
#include "format_tflite/empty_tensors.hpp"
#include "format_tflite/free_axes.hpp"
#include "format_tflite/source_file.hpp"
#include "format_tflite/tflite.hpp"
#include "graph/graph_check.hpp"

#include <carina/error.hpp>
#include <carina/shapes.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <carina/inference.hpp>

namespace carina {
namespace {

void read_bodies(Graph& main, file::SourceFile& source, const Bytes& plan) {
    const auto& subgraphs = *source.model().subgraphs();
    size_t tensors_before = main.tensors.size();
    for (size_t i = 1; i < subgraphs.size(); ++i) {
        Graph& body = main.bodies.emplace_back(source.subgraph(i));
        body.name = flatbuffers::GetString(subgraphs.Get(i)->name());
        body.name = body.name.empty() ? fmt::format("subgraph {}", i) : body.name;
        try {
            verify_storage(body);
        } catch (const Error& error) {
            throw Error(fmt::format("subgraph {}: {}", i, error.what()));
        }
        const size_t end = tensors_before + body.tensors.size();
        // A source model may have a plan of its own, for its first subgraph only.
        if (plan.size() / sizeof(int32_t) >= file::arena_plan_header_words + end) {
            file::read_arena_plan(body, plan, tensors_before);
        }
        tensors_before = end;
    }
}

/// A body whose shapes cannot be settled keeps them open, and is then not compiled.
void settle(Graph& body) {
    try {
        Graph settled = body;
        fix_free_axes(settled, {});
        set_aside_empty_tensors(settled);
        settled.notes.clear();
        body = std::move(settled);
    } catch (const Error& error) {
        body.notes.emplace_back(error.what());
    }
}

/// The signatures are only copied, but that must not fail later.
void check_signatures(const file::Model& model) {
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
    Bytes plan;
    for (Metadata& entry : source.metadata()) {
        if (entry.name == file::arena_plan_name) {
            plan = entry.data;
            file::read_arena_plan(graph, plan, 0);
        } else {
            graph.metadata.push_back(std::move(entry));
        }
    }
    if (ends_in_archive(file)) {
        graph.notes.emplace_back("the ZIP archive at the end of the model (its label files) is not "
                                 "copied to the compiled model");
    }
    read_bodies(graph, source, plan);
    check_signatures(source.model());
    verify_storage(graph);
    // A compiled model is only run or inspected, and other compilers are lax about its shapes.
    const auto planned_custom = [&](const Operator& op) {
        return op.kind == OperatorKind::Custom && std::ranges::any_of(op.outputs, [&](TensorId id) {
                   return id != no_tensor && graph.tensors[id].arena_offset;
               });
    };
    if (std::ranges::none_of(graph.operators, planned_custom)) {
        for (Graph& body : graph.bodies) {
            if (planned_arena_bytes(body) == 0) {
                settle(body);
            }
        }
        fix_free_axes(graph, input_shapes);
        set_aside_empty_tensors(graph);
    }
    return graph;
}

} // namespace carina
