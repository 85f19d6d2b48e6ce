#include "format_tosa/translation.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::tosa {

Translation::Translation(Graph& graph, const file::Operator& stored, Operator source,
                         bool gives_boolean)
    : graph_(graph), stored_(stored), source_(std::move(source)), gives_boolean_(gives_boolean) {}

const void* Translation::checked_settings() const {
    if (stored_.settings() == nullptr ||
        static_cast<uint32_t>(stored_.settings_type()) != static_cast<uint32_t>(code())) {
        throw Error("its attributes are missing, or are another operator's");
    }
    return stored_.settings();
}

TensorId Translation::input(size_t index) const {
    if (index >= inputs().size()) {
        throw Error(fmt::format("input {} is missing", index));
    }
    return inputs()[index];
}

TensorId Translation::output() const {
    within(std::ssize(source_.outputs), "the number of outputs", 1, 1);
    return source_.outputs[0];
}

Shape Translation::shape(TensorId id, size_t rank) const {
    const Tensor& tensor = graph_.tensors[id];
    if (tensor.shape.size() != rank) {
        throw Error(fmt::format("'{}' has the shape {}; expected {} axes", tensor.name,
                                to_text(tensor.shape), rank));
    }
    return tensor.shape;
}

Integers Translation::values(size_t index, const char* role, size_t count) const {
    const Tensor& tensor = graph_.tensors[input(index)];
    if (!tensor.constant() && tensor.elements() > 0) {
        throw Error(fmt::format("its {}, '{}', is not a constant; export the network with fixed "
                                "shapes and static quantisation",
                                role, tensor.name));
    }
    if (std::cmp_not_equal(tensor.elements(), count)) {
        throw Error(
            fmt::format("its {} has {} values; expected {}", role, tensor.elements(), count));
    }
    const Integers result = tensor.integers();
    for (const int64_t value : result) {
        within(value, role, INT32_MIN, INT32_MAX);
    }
    return result;
}

int Translation::zero_point(size_t index, DataType of) const {
    const int64_t value = values(index, "zero point", 1)[0];
    return static_cast<int>(size_of(of) == 1
                                ? within(value, "a zero point", INT8_MIN, INT8_MAX)
                                : within(value, "the zero point of more than 8 bits", 0, 0));
}

TensorId Translation::temporary(DataType type, Shape shape) {
    int64_t elements = 1;
    for (const int size : shape) {
        elements = within(elements * size, "the size of a working tensor", 1, INT32_MAX);
    }
    return graph_.tensors.add({graph_.tensors[output()].name + "'", type, std::move(shape)});
}

TensorId Translation::constant(DataType type, Shape shape, const Integers& values) {
    std::vector<uint8_t> bytes;
    for (const int64_t value : values) {
        for (int byte = 0; byte < size_of(type); ++byte) {
            bytes.push_back(static_cast<uint8_t>(value >> 8 * byte));
        }
    }
    return graph_.tensors.add(
        {.type = type, .shape = std::move(shape), .data = Bytes(std::move(bytes))});
}

TensorId Translation::list(const Integers& values) {
    return constant(DataType::Int32, {static_cast<int>(values.size())}, values);
}

TensorId Translation::reshaped(TensorId id, Shape shape) {
    if (Tensor tensor = graph_.tensors[id]; tensor.constant()) {
        tensor.shape = std::move(shape);
        return graph_.tensors.add(std::move(tensor));
    }
    return add(OperatorKind::Reshape, {id}, temporary(type(id), std::move(shape)));
}

TensorId Translation::repeated(TensorId id, int count) {
    const Tensor tensor = graph_.tensors[id];
    within(count, "the number of channels", 1, 1 << 22);
    return tensor.constant()
               ? constant(tensor.type, {count}, Integers(count, tensor.integers()[0]))
               : add(OperatorKind::Tile, {id, list({count})}, temporary(tensor.type, {count}));
}

TensorId Translation::add(OperatorKind kind, std::vector<TensorId> inputs, TensorId output,
                          const IntegerSettings& settings, const Attributes& attributes) {
    const Operator& op = graph_.operators.emplace_back(Operator{.kind = kind,
                                                                .type = source_.type,
                                                                .inputs = std::move(inputs),
                                                                .outputs = {output},
                                                                .attributes = attributes,
                                                                .integer = settings,
                                                                .location = source_.location});
    if (const auto shapes = output_shapes(graph_, op); shapes && shapes->front() != shape(output)) {
        throw Error(
            fmt::format("its output has the shape {}, but its inputs and attributes give {}",
                        to_text(shape(output)), to_text(shapes->front())));
    }
    return output;
}

std::vector<int> numbers(const flatbuffers::Vector<int32_t>* list, const char* role, size_t count) {
    if (const size_t found = list == nullptr ? 0 : list->size(); found != count) {
        throw Error(fmt::format("its {} has {} values; expected {}", role, found, count));
    }
    return count == 0 ? std::vector<int>() : std::vector<int>(list->begin(), list->end());
}

int64_t within(int64_t value, const char* role, int64_t least, int64_t most) {
    if (value < least || value > most) {
        throw Error(fmt::format("{} is {}; expected {}{}", role, value, least,
                                least == most ? "" : fmt::format(" to {}", most)));
    }
    return value;
}

void translate_operator(Translation& t) {
    using enum file::Code;
    if (t.code() == COND_IF || t.code() == WHILE_LOOP) {
        throw Error("Carina compiles no control flow in a TOSA graph; unroll it, or leave it "
                    "outside the part that is delegated");
    }
    if (!translate_layer(t) && !translate_pointwise(t) && !translate_movement(t)) {
        t.add_opaque();
    }
}

} // namespace carina::tosa
