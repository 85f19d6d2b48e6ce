#include "format_tflite/write_subgraph.hpp"

#include "format_tflite/source_file.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::file {
namespace {

using flatbuffers::Offset;

/// The first version of a built-in operator that takes this data. Runtimes choose a kernel by it.
int version_for(const Graph& graph, const carina::Operator& op) {
    const DataType type = graph.tensors[op.inputs[0]].type;
    const bool dilated = op.attributes.dilation_x > 1 || op.attributes.dilation_y > 1;
    switch (op.kind) {
    case OperatorKind::Convolution:
    case OperatorKind::DepthwiseConvolution:
        if (type == DataType::Int16) {
            return op.kind == OperatorKind::Convolution ? 4 : 5;
        }
        return type == DataType::Int8 ? 3 : 1 + static_cast<int>(dilated);
    default: return 1;
    }
}

class SubgraphWriter {
public:
    SubgraphWriter(Builder& builder, Store& store, const Graph& graph, const Model* source,
                   size_t index)
        : builder_(builder), store_(store), graph_(graph), source_(source),
          stored_(source == nullptr ? nullptr : source->subgraphs()->Get(index)),
          indices_(graph.tensors.size(), -1) {
        for (const TensorId id : graph.tensors.ids()) {
            if (const auto origin = graph.tensors[id].origin) {
                by_origin_.try_emplace(*origin, id);
            }
        }
    }

    WrittenSubgraph write() {
        const std::vector<int> inputs = indices_of(graph_.inputs);
        const std::vector<int> outputs = indices_of(graph_.outputs);
        Tables<Operator> operators;
        for (const carina::Operator& op : graph_.operators) {
            operators.push_back(write_operator(op));
        }
        Tables<Tensor> tensors;
        while (tensors.size() < order_.size()) { // A tensor's scales may be a further tensor.
            tensors.push_back(write_tensor(graph_.tensors[order_[tensors.size()]]));
        }
        const auto name = store_.text(stored_ == nullptr ? "" : GetStringView(stored_->name()));
        const auto tensor_list = builder_.CreateVector(tensors);
        const auto input_list = store_.list(inputs);
        const auto output_list = store_.list(outputs);
        const auto operator_list = builder_.CreateVector(operators);
        return {CreateSubgraph(builder_, tensor_list, input_list, output_list, operator_list, name),
                offsets(), inputs, outputs};
    }

private:
    [[nodiscard]] std::vector<int32_t> offsets() const {
        std::vector<int32_t> result;
        for (const TensorId id : order_) {
            const int64_t offset = graph_.tensors[id].arena_offset.value_or(-1);
            if (offset > INT32_MAX) {
                throw Error(
                    fmt::format("tensor '{}' lies at {} in the arena, which is limited to 2 GiB",
                                graph_.tensors[id].name, offset));
            }
            result.push_back(static_cast<int32_t>(offset));
        }
        return result;
    }

    /// Tensors are numbered as they are first mentioned.
    int file_index(TensorId id) {
        if (id == no_tensor) {
            return -1;
        }
        if (indices_[id] < 0) {
            indices_[id] = static_cast<int>(order_.size());
            order_.push_back(id);
        }
        return indices_[id];
    }

    std::vector<int> indices_of(const std::vector<TensorId>& ids) {
        std::vector<int> indices;
        indices.reserve(ids.size());
        for (const TensorId id : ids) {
            indices.push_back(file_index(id));
        }
        return indices;
    }

    template <class T>
    const T* original(std::optional<int> origin,
                      const flatbuffers::Vector<Offset<T>>* (Subgraph::*list)() const) const {
        if (!origin || stored_ == nullptr) {
            return nullptr;
        }
        if (static_cast<size_t>(*origin) >= count((stored_->*list)())) {
            throw Error(fmt::format("origin {} is not in the source model", *origin));
        }
        return (stored_->*list)()->Get(*origin);
    }

    AnyTable write_scheme(const Quantisation& stored) {
        if (stored.scheme_type() == Scheme::NONE || stored.scheme() == nullptr) {
            return {};
        }
        if (stored.scheme_type() == Scheme::Private) {
            return copy_table(builder_, "PrivateScheme", stored.scheme());
        }
        const auto& blocks = *static_cast<const BlockScheme*>(stored.scheme());
        const auto moved = [&](int origin) {
            const auto found = by_origin_.find(origin);
            return file_index(found == by_origin_.end() ? no_tensor : found->second);
        };
        const int scales = moved(blocks.scales_tensor());
        const int zero_points = moved(blocks.zero_points_tensor());
        return CreateBlockScheme(builder_, scales, zero_points, blocks.block_size(),
                                 store_.list_or_null(values_of(blocks.axes())))
            .Union();
    }

    Offset<Quantisation> write_quantisation(const carina::Tensor& tensor, const Tensor* stored) {
        const Quantisation* old = stored == nullptr ? nullptr : stored->quantisation();
        const AnyTable scheme = old == nullptr ? AnyTable() : write_scheme(*old);
        if (tensor.quantisation.scales.empty() && scheme.IsNull()) {
            return {};
        }
        const auto scales = store_.list_or_null(tensor.quantisation.scales);
        const auto zero_points = store_.list_or_null(tensor.quantisation.zero_points);
        const int axis = tensor.quantisation.axis;
        Offset<Quantisation>& table = quantisations_[{scales.o, zero_points.o, scheme.o, axis}];
        if (table.IsNull()) {
            table = CreateQuantisation(builder_, 0, 0, scales, zero_points,
                                       scheme.IsNull() ? Scheme::NONE : old->scheme_type(), scheme,
                                       axis);
        }
        return table;
    }

    Offset<Tensor> write_tensor(const carina::Tensor& tensor) {
        const Tensor* stored = original(tensor.origin, &Subgraph::tensors);
        const uint32_t buffer = store_.buffer(tensor.data);
        const auto shape = store_.list(tensor.shape);
        const auto name = builder_.CreateSharedString(tensor.name);
        const auto quantisation = write_quantisation(tensor, stored);
        if (stored == nullptr) {
            return CreateTensor(builder_, shape, element_of(tensor.type), buffer, name,
                                quantisation, tensor.variable);
        }
        const Element element =
            tensor.type == DataType::Other ? stored->element() : element_of(tensor.type);
        const Offset<Sparsity> sparsity = copy_table(builder_, "Sparsity", stored->sparsity()).o;
        const auto open_shape =
            tensor.dynamic ? store_.list_or_null(values_of(stored->open_shape())) : 0;
        Tables<Variant> variants;
        for (size_t i = 0; i < count(stored->variants()); ++i) {
            variants.emplace_back(copy_table(builder_, "Variant", stored->variants()->Get(i)).o);
        }
        const auto variant_list = variants.empty() ? 0 : builder_.CreateVector(variants);
        // Only a scalar needs telling from a tensor of unknown rank.
        return CreateTensor(builder_, shape, element, buffer, name, quantisation, tensor.variable,
                            sparsity, open_shape, stored->ranked() && tensor.shape.empty(),
                            variant_list);
    }

    Offset<Operator> write_operator(const carina::Operator& op) {
        const auto inputs = store_.list(indices_of(op.inputs));
        const auto outputs = store_.list(indices_of(op.outputs));
        const auto intermediates = store_.list_or_null(indices_of(op.intermediates));
        const auto custom_options = store_.list_or_null(
            std::vector<uint8_t>(op.custom_options.span().begin(), op.custom_options.span().end()));
        if (const Operator* stored = original(op.origin, &Subgraph::operators)) {
            const Code& old = *source_->codes()->Get(stored->code());
            const uint32_t code =
                store_.code(builtin_of(old), GetString(old.custom()), old.version());
            const AnyTable options = copy_options(builder_, *stored);
            const AnyTable more_options = copy_more_options(builder_, *stored);
            const auto mutates = store_.list_or_null(values_of(stored->mutates_inputs()));
            return CreateOperator(builder_, code, inputs, outputs, stored->options_type(), options,
                                  custom_options, stored->custom_options_format(), mutates,
                                  intermediates, 0, 0, stored->more_options_type(), more_options);
        }
        if (op.type == "IF" && op.callees.size() == 2) {
            const auto branches =
                CreateTwoSubgraphs(builder_, op.callees[0] + 1, op.callees[1] + 1);
            return CreateOperator(builder_, store_.code(Builtin::IF, "", 1), inputs, outputs,
                                  Options::If, branches.Union());
        }
        const Spelling* spelling = spelling_of(op.kind);
        if (spelling == nullptr) {
            throw Error(fmt::format("a {} operator cannot be written without an origin", op.type));
        }
        const bool fills = op.kind == OperatorKind::Pad && op.inputs.size() > 2;
        const uint32_t code = op.kind == OperatorKind::Custom
                                  ? store_.code(Builtin::CUSTOM, op.type, 1)
                                  : store_.code(fills ? Builtin::PADV2 : spelling->builtin, "",
                                                version_for(graph_, op));
        const AnyTable options = write_options(builder_, graph_, op, spelling->options);
        return CreateOperator(builder_, code, inputs, outputs, spelling->options, options,
                              custom_options, 0, 0, intermediates);
    }

    Builder& builder_;
    Store& store_;
    const Graph& graph_;
    const Model* source_;
    const Subgraph* stored_;
    IdVector<TensorId, int> indices_;
    std::vector<TensorId> order_;
    std::map<int, TensorId> by_origin_;
    std::map<std::tuple<uint32_t, uint32_t, uint32_t, int>, Offset<Quantisation>> quantisations_;
};

} // namespace

WrittenSubgraph write_subgraph(Builder& builder, Store& store, const Graph& graph,
                               const Model* source, size_t index) {
    return SubgraphWriter(builder, store, graph, source, index).write();
}

} // namespace carina::file
