#include <carina/error.hpp>
#include <carina/graph.hpp>

#include <cstring>

namespace carina {
namespace {

template <class T> std::vector<int64_t> widened(const Bytes& data) {
    std::vector<int64_t> values(data.size() / sizeof(T));
    for (size_t i = 0; i < values.size(); ++i) {
        T value;
        std::memcpy(&value, data.data() + i * sizeof(T), sizeof(T));
        values[i] = int64_t{value};
    }
    return values;
}

} // namespace

int64_t Tensor::elements() const {
    int64_t count = 1;
    for (const int size : shape) {
        count *= size;
    }
    return count;
}

std::vector<int64_t> Tensor::integers() const {
    switch (type) {
    case DataType::Int8: return widened<int8_t>(data);
    case DataType::Bool:
    case DataType::UInt8: return widened<uint8_t>(data);
    case DataType::Int16: return widened<int16_t>(data);
    case DataType::UInt16: return widened<uint16_t>(data);
    case DataType::Int32: return widened<int32_t>(data);
    case DataType::UInt32: return widened<uint32_t>(data);
    case DataType::Int64: return widened<int64_t>(data);
    default:
        throw Error("tensor '" + name + "' is " + std::string(name_of(type)) +
                    ", where integers are expected");
    }
}

const std::string& name_of(const Graph& graph, OperatorId id) {
    const Operator& op = graph.operators[id];
    const bool named = !op.outputs.empty() && op.outputs[0] != no_tensor &&
                       !graph.tensors[op.outputs[0]].name.empty();
    return named ? graph.tensors[op.outputs[0]].name : op.type;
}

} // namespace carina
