// Verifies the file, finds the tensors that operators name, and translates those in order.
#include "format_tosa/read.hpp"

#include "format_tosa/translation.hpp"
#include "graph/graph_check.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <cstring>
#include <set>
#include <unordered_map>

namespace carina::tosa {
namespace {

using file::Code;
using file::Element;
using Names = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

constexpr uint32_t max_table_depth = 16, max_tables = 4'000'000;
/// Tables may share a vector, so a small file could otherwise fill the memory with copies.
constexpr int64_t max_copied_bytes = int64_t{512} << 20;
constexpr size_t longest_location = 200;

template <class T> size_t count(const flatbuffers::Vector<T>* vector) {
    return vector == nullptr ? 0 : vector->size();
}

template <class Root> const Root& verified(const Bytes& bytes) {
    flatbuffers::Verifier verifier(bytes.data(), bytes.size(), max_table_depth, max_tables);
    if (!verifier.VerifyBuffer<Root>(nullptr)) {
        throw Error("the graph is truncated or corrupt: its tables do not lie within the file");
    }
    return *flatbuffers::GetRoot<Root>(bytes.data());
}

void check_limit(size_t found, size_t limit, const char* what) {
    if (found > limit) {
        throw Error(fmt::format("it has {} {}; the limit is {}", found, what, limit));
    }
}

/// The one named `main`, or else the first.
template <class T>
const T& main_of(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, const char* what) {
    if (count(list) == 0) {
        throw Error(fmt::format("the graph has no {}", what));
    }
    const auto found = std::find_if(list->begin(), list->end(), [](const T* entry) {
        return GetStringView(entry->name()) == "main";
    });
    return found != list->end() ? **found : *list->Get(0);
}

const file::Block& main_block(const Bytes& bytes) {
    if (!is_tosa(bytes)) {
        throw Error(bytes.empty() ? "the file is empty; expected a TOSA graph"
                                  : "not a TOSA flatbuffer: bytes 4 to 7 are not \"TOSA\". TOSA as "
                                    "JSON or as MLIR must be serialised first");
    }
    const file::Version* version = verified<file::Head>(bytes).version();
    if (version == nullptr) {
        throw Error("the graph is corrupt: it states no version");
    }
    if (version->major_part() != 1) {
        throw Error(fmt::format("the graph is in version {}.{} of TOSA, and Carina reads 1.x; "
                                "export it again with ExecuTorch 1.0 or later",
                                version->major_part(), version->minor_part()));
    }
    return main_of(main_of(verified<file::Model>(bytes).regions(), "region").blocks(), "block");
}

DataType type_of(Element element) {
    switch (element) {
    case Element::BOOL:
    case Element::INT4:
    case Element::INT8: return DataType::Int8;
    case Element::INT16: return DataType::Int16;
    case Element::INT32: return DataType::Int32;
    case Element::INT48:
    case Element::SHAPE: return DataType::Int64;
    case Element::UNKNOWN: throw Error("it has no type");
    default:
        const std::string name = EnumNameElement(element);
        throw Error(fmt::format("it holds floats{}, and the NPU computes only with integers; "
                                "quantise the network before it is exported",
                                name.empty() ? "" : " (" + name + ")"));
    }
}

/// Elements of 4 or 48 bits, each widened to the type that holds it.
Bytes unpacked(const Bytes& packed, Element element, int64_t elements) {
    std::vector<uint8_t> bytes;
    for (int64_t i = 0; i < elements; ++i) {
        if (element == Element::INT4) {
            const auto high = static_cast<int8_t>(packed.data()[i / 2] << (i % 2 == 0 ? 4 : 0));
            bytes.push_back(static_cast<uint8_t>(high >> 4));
        } else {
            bytes.insert(bytes.end(), packed.data() + 6 * i, packed.data() + 6 * i + 6);
            bytes.insert(bytes.end(), 2, bytes.back() < 128 ? 0 : 255);
        }
    }
    return Bytes(std::move(bytes));
}

class Reader {
public:
    explicit Reader(const Bytes& bytes) : block_(main_block(bytes)) {
        check_limit(count(block_.tensors()) + count(block_.shapes()), max_tensors, "tensors");
        check_limit(count(block_.operators()), max_tensors, "operators and constants");
        graph_.source = bytes;
        for (size_t i = 0; i < count(block_.tensors()); ++i) {
            entry(block_.tensors()->Get(i)->name()).tensor = block_.tensors()->Get(i);
        }
        for (size_t i = 0; i < count(block_.shapes()); ++i) {
            entry(block_.shapes()->Get(i)->name()).shape = block_.shapes()->Get(i);
        }
    }

    Graph read() && {
        for (size_t i = 0; i < count(block_.inputs()); ++i) {
            entry(block_.inputs()->Get(i)).is_input = true;
        }
        graph_.inputs = edge_tensors(block_.inputs());
        for (const size_t index : operators_in_order()) {
            translate(index);
            check_limit(graph_.operators.size(), max_operators, "operators");
        }
        graph_.outputs = edge_tensors(block_.outputs());
        if (graph_.outputs.empty()) {
            throw Error("the graph has no output");
        }
        give_outputs_their_own_tensors();
        return std::move(graph_);
    }

private:
    struct Entry {
        const file::Tensor* tensor = nullptr;
        const file::Shape* shape = nullptr;
        std::optional<TensorId> id;
        bool is_input = false;
        bool is_computed = false;
        std::vector<size_t> readers; ///< Of one that is computed.
    };

    void spend(int64_t bytes) {
        if ((copied_bytes_ += bytes) > max_copied_bytes) {
            throw Error(
                "its names, lists and unpacked constants take more than the limit of 512 MiB");
        }
    }

    Entry& entry(const flatbuffers::String* name) {
        spend(std::ssize(GetStringView(name)) + 64);
        return entries_[GetStringView(name)];
    }

    /// Converters write more data than the shape needs, such as a zero point for each channel.
    Bytes data_of(const flatbuffers::Vector<uint8_t>& stored, Element element,
                  const Tensor& tensor) {
        const int64_t elements = tensor.elements();
        const int64_t needed = element == Element::INT4    ? divide_up(elements, 2)
                               : element == Element::INT48 ? 6 * elements
                                                           : tensor.size_bytes();
        if (stored.size() < needed) {
            throw Error(fmt::format("its data has {} bytes, but its shape and type need {}",
                                    stored.size(), needed));
        }
        const Bytes data = graph_.source.slice(stored.data() - graph_.source.data(), needed);
        if (element != Element::INT4 && element != Element::INT48) {
            return data;
        }
        spend(tensor.size_bytes());
        return unpacked(data, element, elements);
    }

    Tensor tensor_of(const Entry& entry) {
        if (entry.tensor == nullptr && entry.shape == nullptr) {
            throw Error("the graph does not declare it");
        }
        if (entry.tensor == nullptr) {
            check_limit(entry.shape->rank(), 2 * max_rank, "sizes");
            Tensor list{.type = DataType::Int64, .shape = {static_cast<int>(entry.shape->rank())}};
            list.data = count(entry.shape->data()) == 0
                            ? Bytes()
                            : data_of(*entry.shape->data(), Element::SHAPE, list);
            return list;
        }
        const file::Tensor& stored = *entry.tensor;
        check_limit(count(stored.shape()), max_rank, "axes");
        Tensor tensor{.type = type_of(stored.element()), .variable = stored.variable()};
        int64_t size_bytes = size_of(tensor.type);
        for (size_t axis = 0; axis < count(stored.shape()); ++axis) {
            const int size = tensor.shape.emplace_back(stored.shape()->Get(axis));
            if (size < 1 || (size_bytes *= size) > max_tensor_bytes) {
                throw Error(size < 1 ? fmt::format("it has a dimension of {}; export the network "
                                                   "with fixed sizes of 1 or more",
                                                   size)
                                     : "its dimensions make it larger than the limit of 2 GiB");
            }
        }
        if (count(stored.data()) > 0 && !entry.is_input && !entry.is_computed) {
            tensor.data = data_of(*stored.data(), stored.element(), tensor);
        }
        if (tensor.variable) {
            if (entry.is_input || tensor.type == DataType::Int64) {
                throw Error("it is a variable, and so can be neither an input nor an int48");
            }
            const Bytes first = std::exchange(tensor.data, {});
            tensor.first_value =
                first.text().find_first_not_of('\0') == std::string::npos ? Bytes() : first;
        }
        return tensor;
    }

    std::vector<TensorId> tensors(const Names* names) {
        std::vector<TensorId> ids;
        for (size_t i = 0; i < count(names); ++i) {
            Entry& found = entry(names->Get(i));
            try {
                if (!found.id) {
                    found.id = graph_.tensors.add(tensor_of(found));
                    graph_.tensors.back().name = names->Get(i)->str();
                }
            } catch (const Error& error) {
                throw Error(
                    fmt::format("tensor '{}': {}", names->Get(i)->string_view(), error.what()));
            }
            ids.push_back(*found.id);
        }
        return ids;
    }

    [[nodiscard]] Element element_of(const Names* names, size_t index) {
        const file::Tensor* stored =
            index < count(names) ? entry(names->Get(index)).tensor : nullptr;
        return stored == nullptr ? Element::UNKNOWN : stored->element();
    }

    /// The application could not pack or unpack these as the NPU has them.
    std::vector<TensorId> edge_tensors(const Names* names) {
        for (size_t i = 0; i < count(names); ++i) {
            if (const Element element = element_of(names, i);
                element == Element::INT4 || element == Element::INT48) {
                throw Error(fmt::format(
                    "the input or output '{}' is {}; rescale it to int8, int16 or int32",
                    names->Get(i)->string_view(), EnumNameElement(element)));
            }
        }
        return tensors(names);
    }

    /// Those that compute, each after the ones that it reads from, and otherwise in the file's
    /// order.
    std::vector<size_t> operators_in_order() {
        std::vector<size_t> computing, order;
        const auto stored = [&](size_t index) { return block_.operators()->Get(index); };
        for (size_t index = 0; index < count(block_.operators()); ++index) {
            if (stored(index)->code() != Code::CONST &&
                stored(index)->code() != Code::CONST_SHAPE &&
                stored(index)->code() != Code::VARIABLE) {
                computing.push_back(index);
                for (size_t i = 0; i < count(stored(index)->outputs()); ++i) {
                    Entry& output = entry(stored(index)->outputs()->Get(i));
                    output.is_computed = output.tensor == nullptr || !output.tensor->variable();
                }
            }
        }
        std::vector<int> awaited(count(block_.operators()));
        std::set<size_t> ready;
        for (const size_t index : computing) {
            for (size_t i = 0; i < count(stored(index)->inputs()); ++i) {
                if (Entry& input = entry(stored(index)->inputs()->Get(i)); input.is_computed) {
                    input.readers.push_back(index);
                    ++awaited[index];
                }
            }
            if (awaited[index] == 0) {
                ready.insert(index);
            }
        }
        while (!ready.empty()) {
            const Names* outputs =
                stored(order.emplace_back(ready.extract(ready.begin()).value()))->outputs();
            for (size_t i = 0; i < count(outputs); ++i) {
                for (const size_t reader : std::exchange(entry(outputs->Get(i)).readers, {})) {
                    if (--awaited[reader] == 0) {
                        ready.insert(reader);
                    }
                }
            }
        }
        if (order.size() != computing.size()) {
            throw Error("the graph has a cycle: an operator needs its own result");
        }
        return order;
    }

    /// Early writers use IDENTITY for both reading and writing.
    void check_variables(Operator& op, Code code) const {
        const auto is_variable = [&](TensorId id) { return graph_.tensors[id].variable; };
        const bool reads = std::ranges::any_of(op.inputs, is_variable),
                   writes = std::ranges::any_of(op.outputs, is_variable);
        if (code == Code::IDENTITY && reads != writes) {
            op.type = reads ? "VARIABLE_READ" : "VARIABLE_WRITE";
        }
        if (reads != (op.type == "VARIABLE_READ") || writes != (op.type == "VARIABLE_WRITE")) {
            throw Error("a variable must be the input of a VARIABLE_READ or the output of a "
                        "VARIABLE_WRITE, and of nothing else");
        }
    }

    void translate(size_t index) {
        const file::Operator& stored = *block_.operators()->Get(index);
        const std::string name = EnumNameCode(stored.code());
        const std::string_view text =
            stored.location() == nullptr ? "" : GetStringView(stored.location()->text());
        Operator op{.type = name.empty()
                                ? fmt::format("TOSA_{}", static_cast<uint32_t>(stored.code()))
                                : name};
        op.location = fmt::format("operator {} of the source", index);
        op.location += text.empty() ? "" : fmt::format(" ({})", text.substr(0, longest_location));
        try {
            op.inputs = tensors(stored.inputs());
            op.outputs = tensors(stored.outputs());
            check_variables(op, stored.code());
            Translation translation(graph_, stored, op,
                                    element_of(stored.outputs(), 0) == Element::BOOL);
            translate_operator(translation);
        } catch (const Error& error) {
            const bool named = count(stored.outputs()) > 0;
            throw Error(fmt::format("{} '{}', {}: {}", op.type,
                                    named ? stored.outputs()->Get(0)->string_view() : "",
                                    op.location, error.what()));
        }
    }

    /// The runtime copies each output from the scratch, so one that is an input or a constant needs
    /// a place of its own there.
    void give_outputs_their_own_tensors() {
        const std::set<TensorId> inputs(graph_.inputs.begin(), graph_.inputs.end());
        for (TensorId& id : graph_.outputs) {
            if (const Tensor tensor = graph_.tensors[id];
                tensor.constant() || tensor.variable || inputs.contains(id)) {
                const TensorId copy =
                    graph_.tensors.add({tensor.name + "'", tensor.type, tensor.shape});
                graph_.operators.push_back({.kind = OperatorKind::Reshape,
                                            .type = tensor.variable ? "VARIABLE_READ" : "IDENTITY",
                                            .inputs = {id},
                                            .outputs = {copy}});
                id = copy;
            }
        }
    }

    const file::Block& block_;
    Graph graph_;
    std::unordered_map<std::string_view, Entry> entries_;
    int64_t copied_bytes_ = 0;
};

} // namespace

bool is_tosa(const Bytes& file) {
    return file.size() >= 8 && file::ModelBufferHasIdentifier(file.data());
}

Graph read_tosa(const Bytes& file) {
    return Reader(file).read();
}

} // namespace carina::tosa
