#include "format_tflite/source_file.hpp"

#include "format_tflite/options.hpp"
#include "graph/graph_check.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace carina::file {
namespace {

constexpr size_t max_subgraphs = 4096;
constexpr uint32_t max_table_depth = 16, max_tables = 4'000'000;
constexpr size_t max_copied_bytes = size_t{128} << 20;

void check_limit(size_t found, size_t limit, const char* what) {
    if (found > limit) {
        throw Error(fmt::format("the model has {} {}; the limit is {}", found, what, limit));
    }
}

void check_index(int64_t index, size_t size, const char* what) {
    if (index < 0 || index >= static_cast<int64_t>(size)) {
        throw Error(fmt::format("it refers to {} {}, but there are only {}", what, index, size));
    }
}

void check_sparsity(const Sparsity& sparsity) {
    for (size_t i = 0; i < count(sparsity.axes()); ++i) {
        const SparseAxis& axis = *sparsity.axes()->Get(i);
        const auto known = [](Indices type, const void* table) {
            return table == nullptr || (type != Indices::NONE && type <= Indices::MAX);
        };
        if (!known(axis.segments_type(), axis.segments()) ||
            !known(axis.indices_type(), axis.indices())) {
            throw Error("its sparse indices are of an unknown type");
        }
    }
}

void check_scheme(const Quantisation& stored, size_t tensors) {
    if (stored.scheme_type() > Scheme::MAX) {
        throw Error("its quantisation is of a kind that is newer than this version of Carina");
    }
    if (stored.scheme_type() >= Scheme::Blocks && stored.scheme() != nullptr) {
        const auto& blocks = *static_cast<const BlockScheme*>(stored.scheme());
        check_index(blocks.scales_tensor(), tensors, "tensor");
        check_index(std::max(blocks.zero_points_tensor(), 0), tensors, "tensor");
    }
}

/// Old converters write a scale of 0 for "none", which only `narrow` integers cannot mean.
carina::Quantisation read_quantisation(const Quantisation& stored, size_t rank, bool narrow) {
    carina::Quantisation result{values_of(stored.scales()), values_of(stored.zero_points())};
    if (result.scales.empty() || (!narrow && result.scales == std::vector{0.0F})) {
        return {};
    }
    if (result.zero_points.size() <= 1) {
        const int64_t shared = result.zero_points.empty() ? 0 : result.zero_points[0];
        result.zero_points.assign(result.scales.size(), shared);
    }
    // Some converters give a bias the axis of its weights, and TFLite Micro does not mind.
    result.axis = rank > 1 && result.scales.size() > 1 ? stored.axis() : 0;
    return result;
}

/// The first subgraph is no body, and so has the number -1.
std::vector<int> callees_of(const Operator& stored) {
    const auto body_of = [](int subgraph) { return std::max(subgraph, 0) - 1; };
    if (stored.options() == nullptr) {
        return {};
    }
    if (stored.options_type() == Options::If || stored.options_type() == Options::While) {
        const auto* both = static_cast<const TwoSubgraphs*>(stored.options());
        return {body_of(both->first_subgraph()), body_of(both->second_subgraph())};
    }
    if (stored.options_type() == Options::CallOnce) {
        return {body_of(static_cast<const OneSubgraph*>(stored.options())->subgraph())};
    }
    return {};
}

} // namespace

SourceFile::SourceFile(Bytes bytes) : bytes_(std::move(bytes)) {
    check_limit(bytes_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1, "bytes");
    if (bytes_.empty()) {
        throw Error("the file is empty; expected a TFLite model");
    }
    if (bytes_.size() < 8 || !ModelBufferHasIdentifier(bytes_.data())) {
        throw Error("not a TFLite model: bytes 4 to 7 are not \"TFL3\". Convert the network to a "
                    "quantised .tflite file first");
    }
    flatbuffers::Verifier verifier(bytes_.data(), bytes_.size(), max_table_depth, max_tables);
    if (!VerifyModelBuffer(verifier)) {
        throw Error("the model is truncated or corrupt: its tables do not lie within the file");
    }
    model_ = GetModel(bytes_.data());
    if (model_->version() != format_version) {
        throw Error(fmt::format("the model is in version {} of the TFLite format; expected {}",
                                model_->version(), format_version));
    }
    if (count(model_->subgraphs()) == 0) {
        throw Error("the model has no subgraph");
    }
    check_limit(count(model_->subgraphs()), max_subgraphs, "subgraphs");
    size_t tensors = 0, operators = 0;
    for (const Subgraph* stored : *model_->subgraphs()) {
        tensors += count(stored->tensors());
        operators += count(stored->operators());
    }
    check_limit(tensors, max_tensors, "tensors");
    check_limit(operators, max_operators, "operators");
}

Graph SourceFile::subgraph(size_t index) {
    const Subgraph& stored = *model_->subgraphs()->Get(index);
    const size_t tensors = count(stored.tensors());
    Graph graph;
    graph.tensors.reserve(tensors);
    graph.operators.reserve(count(stored.operators()));
    const char* part = "tensor";
    size_t at = 0;
    try {
        for (; at < tensors; ++at) {
            graph.tensors.push_back(read_tensor(*stored.tensors()->Get(at), tensors));
            graph.tensors.back().origin = static_cast<int>(at);
        }
        part = "operator";
        for (at = 0; at < count(stored.operators()); ++at) {
            graph.operators.push_back(read_operator(*stored.operators()->Get(at), tensors));
            graph.operators.back().origin = static_cast<int>(at);
        }
        part = nullptr;
        graph.inputs = read_ids(stored.inputs(), tensors);
        graph.outputs = read_ids(stored.outputs(), tensors);
    } catch (const Error& error) {
        const std::string where =
            part == nullptr ? "the list of inputs and outputs" : fmt::format("{} {}", part, at);
        throw Error(fmt::format("{} of subgraph {}: {}", where, index, error.what()));
    }
    return graph;
}

std::vector<Metadata> SourceFile::metadata() {
    std::vector<Metadata> entries;
    for (size_t i = 0; i < count(model_->metadata()); ++i) {
        const NamedBuffer& stored = *model_->metadata()->Get(i);
        spend(sizeof(Metadata));
        try {
            entries.push_back({read_text(stored.name()), buffer(stored.buffer())});
        } catch (const Error& error) {
            throw Error(fmt::format("metadata entry {}: {}", i, error.what()));
        }
    }
    return entries;
}

Bytes SourceFile::inline_bytes(const flatbuffers::Vector<uint8_t>* vector) const {
    return count(vector) == 0 ? Bytes()
                              : bytes_.slice(vector->data() - bytes_.data(), vector->size());
}

Bytes SourceFile::outside_bytes(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) {
        throw Error(fmt::format("its {} bytes at offset {} lie past the end of the file, which is "
                                "truncated or corrupt",
                                size, offset));
    }
    return bytes_.slice(offset, size);
}

Bytes SourceFile::buffer(uint32_t index) const {
    if (index == 0 && count(model_->buffers()) == 0) {
        return {};
    }
    check_index(index, count(model_->buffers()), "buffer");
    const Buffer& stored = *model_->buffers()->Get(index);
    return stored.offset() > 1 ? outside_bytes(stored.offset(), stored.size())
                               : inline_bytes(stored.data());
}

carina::Tensor SourceFile::read_tensor(const Tensor& stored, size_t tensors) {
    if (stored.element() < Element::MIN || stored.element() > Element::MAX) {
        throw Error(fmt::format("its type, {}, is unknown", static_cast<int>(stored.element())));
    }
    if (stored.external_buffer() != 0) {
        throw Error("its data is in another file. Export the model with its weights inside");
    }
    spend((count(stored.shape()) + count(stored.open_shape())) * sizeof(int));
    carina::Tensor tensor{.name = read_text(stored.name()),
                          .type = data_type_of(stored.element()),
                          .shape = values_of(stored.shape()),
                          .data = buffer(stored.buffer()),
                          .variable = stored.variable()};
    if (tensor.variable) {
        tensor.data = {}; // The runtime resets state itself.
    }
    const std::vector<int> open = values_of(stored.open_shape());
    for (size_t axis = 0; axis < open.size() && !tensor.constant(); ++axis) {
        if (open[axis] < 0) {
            tensor.free_axes.push_back(static_cast<int>(axis));
        }
    }
    tensor.dynamic = !tensor.free_axes.empty();
    if (const Quantisation* quantisation = stored.quantisation()) {
        spend((count(quantisation->scales()) + count(quantisation->zero_points())) * 8);
        check_scheme(*quantisation, tensors);
        tensor.quantisation =
            read_quantisation(*quantisation, tensor.shape.size(), tensor.type <= DataType::UInt16);
        tensor.opaque = quantisation->scheme_type() != Scheme::NONE;
    }
    if (stored.sparsity() != nullptr) {
        check_sparsity(*stored.sparsity());
        tensor.opaque = true;
    }
    return tensor;
}

carina::Operator SourceFile::read_operator(const Operator& stored, size_t tensors) {
    check_index(stored.code(), count(model_->codes()), "operator code");
    check_options(stored, count(model_->subgraphs()));
    const Code& code = *model_->codes()->Get(stored.code());
    carina::Operator op{.type = type_of(code),
                        .inputs = read_ids(stored.inputs(), tensors),
                        .outputs = read_ids(stored.outputs(), tensors),
                        .intermediates = read_ids(stored.intermediates(), tensors)};
    op.callees = callees_of(stored);
    spend(op.type.size());
    if (const Spelling* spelling = spelling_of(builtin_of(code))) {
        op.kind = spelling->kind;
        op.attributes = read_attributes(stored, spelling->options);
    }
    op.custom_options =
        stored.custom_options_offset() > 1
            ? outside_bytes(stored.custom_options_offset(), stored.custom_options_size())
            : inline_bytes(stored.custom_options());
    spend(op.custom_options.size());
    return op;
}

std::vector<TensorId> SourceFile::read_ids(const flatbuffers::Vector<int32_t>* ids,
                                           size_t tensors) {
    spend(count(ids) * sizeof(TensorId));
    std::vector<TensorId> result;
    result.reserve(count(ids));
    for (size_t i = 0; i < count(ids); ++i) {
        result.push_back(TensorId{ids->Get(i)});
        if (result.back() != no_tensor) {
            check_index(ids->Get(i), tensors, "tensor");
        }
    }
    return result;
}

std::string SourceFile::read_text(const flatbuffers::String* text) {
    spend(count(text));
    return flatbuffers::GetString(text);
}

void SourceFile::spend(size_t bytes) {
    copied_bytes_ += bytes;
    check_limit(copied_bytes_, max_copied_bytes, "bytes of names, shapes, scales and options");
}

void read_arena_plan(Graph& graph, const Bytes& plan, size_t tensors_before) {
    const size_t first = arena_plan_header_words + tensors_before;
    if (plan.size() < (first + graph.tensors.size()) * sizeof(int32_t)) {
        throw Error(fmt::format("the {} metadata has {} bytes, too few for {} tensors",
                                arena_plan_name, plan.size(),
                                tensors_before + graph.tensors.size()));
    }
    for (const TensorId id : graph.tensors.ids()) {
        int32_t offset = 0;
        std::memcpy(&offset, plan.data() + (first + index_of(id)) * sizeof offset, sizeof offset);
        graph.tensors[id].arena_offset = offset < 0 ? std::nullopt : std::optional<int64_t>(offset);
    }
}

} // namespace carina::file
