#include "model_outline.hpp"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>

namespace carina::firmware {
namespace {

using flatbuffers::Table;

/// The numbers of the few fields that are read, in their tables.
enum Field : uint8_t {
    ModelCodes = 1,
    ModelSubgraphs = 2,
    CodeSmallBuiltin = 0,
    CodeCustom = 1,
    CodeBuiltin = 3,
    SubgraphTensors = 0,
    SubgraphOperators = 3,
    OperatorCodeIndex = 0,
    TensorShape = 0,
};

flatbuffers::voffset_t slot(Field field) {
    return flatbuffers::FieldIndexToOffset(field);
}

std::vector<const Table*> tables(const Table& parent, Field field) {
    const auto* list =
        parent.GetPointer<const flatbuffers::Vector<flatbuffers::Offset<Table>>*>(slot(field));
    return list == nullptr ? std::vector<const Table*>{}
                           : std::vector<const Table*>(list->begin(), list->end());
}

OperatorCode read_code(const Table& code) {
    const int builtin = std::max<int>(code.GetField<int8_t>(slot(CodeSmallBuiltin), 0),
                                      code.GetField<int32_t>(slot(CodeBuiltin), 0));
    const std::string custom =
        flatbuffers::GetString(code.GetPointer<const flatbuffers::String*>(slot(CodeCustom)));
    return {builtin, custom,
            custom.empty() ? "the built-in operator " + std::to_string(builtin) : custom};
}

int64_t elements_of(const Table& tensor) {
    double elements = 1;
    if (const auto* shape = tensor.GetPointer<const flatbuffers::Vector<int>*>(slot(TensorShape))) {
        for (const int size : *shape) {
            elements = std::min<double>(elements * std::max(size, 1), INT32_MAX);
        }
    }
    return static_cast<int64_t>(elements);
}

} // namespace

ModelOutline outline_of(const Bytes& file, const Graph& model) {
    const std::vector<uint8_t> aligned(file.span().begin(), file.span().end());
    const Table& root = *flatbuffers::GetRoot<Table>(aligned.data());
    const std::vector<const Table*> codes = tables(root, ModelCodes);
    ModelOutline outline;
    const std::vector<const Table*> subgraphs = tables(root, ModelSubgraphs);
    for (const Table* subgraph : subgraphs) {
        const bool nested = subgraph != subgraphs.front();
        for (const Table* tensor : tables(*subgraph, SubgraphTensors)) {
            ++outline.tensors;
            outline.nested_elements += nested ? elements_of(*tensor) : 0;
        }
        for (const Table* layer : tables(*subgraph, SubgraphOperators)) {
            OperatorCode code =
                read_code(*codes.at(layer->GetField<uint32_t>(slot(OperatorCodeIndex), 0)));
            if (!nested) {
                code.type =
                    model.operators[OperatorId{static_cast<int32_t>(outline.operators)}].type;
            }
            ++outline.operators;
            if (std::ranges::none_of(outline.codes, [&](const OperatorCode& known) {
                    return known.builtin == code.builtin && known.custom == code.custom;
                })) {
                outline.codes.push_back(std::move(code));
            }
        }
    }
    return outline;
}

} // namespace carina::firmware
