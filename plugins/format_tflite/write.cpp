// Writes a model: the Graph and its compiled bodies, and the rest from the source file.
#include "format_tflite/source_file.hpp"
#include "format_tflite/tflite.hpp"
#include "format_tflite/write_subgraph.hpp"

#include <carina/inference.hpp>

#include <algorithm>
#include <set>

namespace carina::file {
namespace {

using flatbuffers::Offset;

/// Empty if no tensor has a place.
Bytes arena_plan(const std::vector<WrittenSubgraph>& subgraphs) {
    std::vector<int32_t> words{0, static_cast<int32_t>(subgraphs.size()), 0};
    bool planned = false;
    for (const WrittenSubgraph& subgraph : subgraphs) {
        for (const int32_t offset : subgraph.offsets) {
            words.push_back(offset);
            planned = planned || offset >= 0;
        }
    }
    words[2] = static_cast<int32_t>(words.size() - arena_plan_header_words);
    const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
    return planned ? Bytes({bytes, bytes + words.size() * sizeof(int32_t)}) : Bytes();
}

List<Offset<NamedBuffer>> write_metadata(Builder& builder, Store& store, const Graph& graph,
                                         const Bytes& plan) {
    Tables<NamedBuffer> entries;
    const auto add = [&](std::string_view name, const Bytes& data) {
        const uint32_t buffer = store.buffer(data, sizeof(int32_t));
        entries.push_back(CreateNamedBuffer(builder, builder.CreateString(name), buffer));
    };
    for (const Metadata& entry : graph.metadata) {
        if (entry.name != arena_plan_name) {
            add(entry.name, entry.data);
        }
    }
    if (!plan.empty()) {
        add(arena_plan_name, plan);
    }
    return entries.empty() ? 0 : builder.CreateVector(entries);
}

/// A signature's names follow the position of each tensor among the inputs, or the outputs.
List<Offset<NamedTensor>> write_names(Builder& builder,
                                      const flatbuffers::Vector<Offset<NamedTensor>>* names,
                                      const std::vector<int>& before,
                                      const std::vector<int>& after) {
    std::map<uint32_t, int> moved;
    for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
        moved.try_emplace(before[i], after[i]);
    }
    Tables<NamedTensor> entries;
    for (size_t i = 0; i < count(names); ++i) {
        if (const auto found = moved.find(names->Get(i)->tensor()); found != moved.end()) {
            const auto name = builder.CreateSharedString(GetString(names->Get(i)->name()));
            entries.push_back(CreateNamedTensor(builder, name, found->second));
        }
    }
    return builder.CreateVector(entries);
}

List<Offset<Signature>> write_signatures(Builder& builder, const Model& source,
                                         const std::vector<WrittenSubgraph>& subgraphs) {
    Tables<Signature> entries;
    for (size_t i = 0; i < count(source.signatures()); ++i) {
        const Signature& old = *source.signatures()->Get(i);
        const Subgraph& before = *source.subgraphs()->Get(old.subgraph());
        const WrittenSubgraph& after = subgraphs[old.subgraph()];
        const auto inputs =
            write_names(builder, old.inputs(), values_of(before.inputs()), after.inputs);
        const auto outputs =
            write_names(builder, old.outputs(), values_of(before.outputs()), after.outputs);
        const auto key = builder.CreateSharedString(GetString(old.key()));
        entries.push_back(CreateSignature(builder, inputs, outputs, key, old.subgraph()));
    }
    return entries.empty() ? 0 : builder.CreateVector(entries);
}

bool has_signature(const Model& model, size_t subgraph) {
    return model.signatures() != nullptr &&
           std::any_of(model.signatures()->begin(), model.signatures()->end(),
                       [&](const Signature* each) { return each->subgraph() == subgraph; });
}

/// TFLite Micro sets up a kernel's working buffers only in subgraphs that the first one can reach,
/// and crashes while loading if another asks for any, as the NPU's kernel does. So each further
/// entry point becomes the branch that an IF never takes. The other branch is the body `idle`.
Graph with_entries_in_reach(Graph graph, int idle) {
    std::set<int> called;
    for (size_t i = 0; i <= graph.bodies.size(); ++i) {
        for (const carina::Operator& op :
             i == 0 ? graph.operators : graph.bodies[i - 1].operators) {
            called.insert(op.callees.begin(), op.callees.end());
        }
    }
    IdVector<OperatorId, carina::Operator> operators;
    for (int body = 0; body < std::ssize(graph.bodies); ++body) {
        if (!called.contains(body) && planned_arena_bytes(graph.bodies[body]) > 0) {
            const TensorId always =
                graph.tensors.add({.name = "always", .type = DataType::Bool, .data = Bytes({1})});
            operators.push_back({.type = "IF", .inputs = {always}, .callees = {idle, body}});
        }
    }
    std::ranges::move(graph.operators, std::back_inserter(operators));
    graph.operators = std::move(operators);
    return graph;
}

Bytes write_model(const Graph& given) {
    const Graph graph = with_entries_in_reach(given, static_cast<int>(given.bodies.size()));
    const bool has_idle_body = graph.operators.size() > given.operators.size();
    std::optional<SourceFile> file;
    const Model* source = graph.source.empty() ? nullptr : &file.emplace(graph.source).model();
    Builder builder;
    Store store(builder);
    std::vector<WrittenSubgraph> subgraphs{write_subgraph(builder, store, graph, source, 0)};
    Tables<Subgraph> tables{subgraphs[0].table};
    size_t end = source == nullptr ? 0 : source->subgraphs()->size();
    const bool has_bodies = graph.bodies.size() + 1 == end;
    const auto is_dropped = [&](size_t index) {
        return has_bodies && graph.bodies[index - 1].name.empty();
    };
    while (!has_idle_body && end > 1 && is_dropped(end - 1) && !has_signature(*source, end - 1)) {
        --end;
    }
    for (size_t i = 1; i < end; ++i) {
        const bool is_ours =
            is_dropped(i) || (has_bodies && planned_arena_bytes(graph.bodies[i - 1]) > 0);
        subgraphs.push_back(write_subgraph(
            builder, store, is_ours ? graph.bodies[i - 1] : file->subgraph(i), source, i));
        tables.push_back(subgraphs.back().table);
    }
    if (has_idle_body) {
        subgraphs.push_back(write_subgraph(builder, store, {}, nullptr, 0));
        tables.push_back(subgraphs.back().table);
    }
    const auto metadata = write_metadata(builder, store, graph, arena_plan(subgraphs));
    const auto signatures = source == nullptr ? 0 : write_signatures(builder, *source, subgraphs);
    const auto description =
        store.text(source == nullptr ? "" : GetStringView(source->description()));
    const auto codes = builder.CreateVector(store.codes());
    const auto subgraph_list = builder.CreateVector(tables);
    const auto buffers = builder.CreateVector(store.buffers());
    FinishModelBuffer(builder, CreateModel(builder, format_version, codes, subgraph_list,
                                           description, buffers, metadata, signatures));
    return Bytes({builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()});
}

} // namespace
} // namespace carina::file

carina::Bytes carina::write_tflite(const Graph& graph) {
    return file::write_model(graph);
}
