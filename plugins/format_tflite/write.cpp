// Writes a model: the Graph as its first subgraph, and the rest from the source file.
#include "format_tflite/source_file.hpp"
#include "format_tflite/tflite.hpp"
#include "format_tflite/write_subgraph.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace carina::file {
namespace {

using flatbuffers::Offset;

/// Empty if no tensor has a place. The other subgraphs' tensors are left to the runtime.
Bytes arena_plan(const Graph& graph, const std::vector<WrittenSubgraph>& subgraphs) {
    std::vector<int32_t> words{0, static_cast<int32_t>(subgraphs.size()), 0};
    bool planned = false;
    for (const TensorId id : subgraphs[0].tensors) {
        const int64_t offset = graph.tensors[id].arena_offset.value_or(-1);
        if (offset > INT32_MAX) {
            throw Error(
                fmt::format("tensor '{}' lies at {} in the arena, which is limited to 2 GiB",
                            graph.tensors[id].name, offset));
        }
        words.push_back(static_cast<int32_t>(offset));
        planned = planned || offset >= 0;
    }
    for (size_t i = 1; i < subgraphs.size(); ++i) {
        words.insert(words.end(), subgraphs[i].tensors.size(), -1);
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

Bytes write_model(const Graph& graph) {
    std::optional<SourceFile> file;
    const Model* source = graph.source.empty() ? nullptr : &file.emplace(graph.source).model();
    Builder builder;
    Store store(builder);
    std::vector<WrittenSubgraph> subgraphs{write_subgraph(builder, store, graph, source, 0)};
    Tables<Subgraph> tables{subgraphs[0].table};
    const bool stands_alone =
        source == nullptr ||
        (has_only_an_initialiser(*source) &&
         std::ranges::count(graph.operators, "CALL_ONCE", &carina::Operator::type) == 0);
    for (size_t i = 1; !stands_alone && i < source->subgraphs()->size(); ++i) {
        subgraphs.push_back(write_subgraph(builder, store, file->subgraph(i), source, i));
        tables.push_back(subgraphs.back().table);
    }
    const auto metadata = write_metadata(builder, store, graph, arena_plan(graph, subgraphs));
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
