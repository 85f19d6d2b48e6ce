#include "raw_model.hpp"

#include "ethos_u/command_format.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::npz {
namespace {

namespace region = ethos_u::region;

constexpr size_t axes = 6;

void require_one_call(const Compilation& compilation) {
    if (const auto& fallbacks = compilation.workload.fallbacks; !fallbacks.empty()) {
        const Fallback& first = fallbacks.front();
        throw Error(fmt::format("raw output needs a model that is wholly on the NPU, and this one "
                                "has {} on the CPU. The first is {} '{}': {}",
                                fallbacks.size(), compilation.graph.operators[first.source].type,
                                name_of(compilation.graph, first.source), first.reason));
    }
    if (compilation.binary.calls.size() != 1) {
        throw Error(fmt::format("raw output holds one command stream, and this model has {}",
                                compilation.binary.calls.size()));
    }
}

void add_scratch(std::vector<Array>& arrays, const std::string& name, int64_t size_bytes,
                 int64_t number) {
    arrays.push_back(integers(name + "_shape", {size_bytes}, {1}));
    arrays.push_back(integers(name + "_region", {number}, {}));
    arrays.push_back(integers(name + "_size", {size_bytes}, {}));
}

void add_tensors(std::vector<Array>& arrays, const std::string& role, const Graph& model,
                 const std::vector<TensorId>& ids) {
    std::vector<int64_t> shapes, element_bytes, offsets;
    for (const TensorId id : ids) {
        const Tensor& tensor = model.tensors[id];
        if (!tensor.arena_offset || tensor.shape.size() > axes) {
            throw Error(fmt::format("raw output cannot describe the {} '{}': it must lie in the "
                                    "arena and have at most {} axes",
                                    role, tensor.name, axes));
        }
        shapes.insert(shapes.end(), axes - tensor.shape.size(), 1);
        shapes.insert(shapes.end(), tensor.shape.begin(), tensor.shape.end());
        element_bytes.push_back(size_of(tensor.type));
        offsets.push_back(*tensor.arena_offset);
    }
    const size_t count = ids.size();
    arrays.push_back(integers(role + "_shape", shapes, {count, axes}));
    arrays.push_back(integers(role + "_elem_size", element_bytes, {count}));
    arrays.push_back(
        integers(role + "_region", std::vector<int64_t>(count, region::arena), {count}));
    arrays.push_back(integers(role + "_offset", offsets, {count}));
}

std::vector<TensorId> variables_of(const Graph& model) {
    std::vector<TensorId> variables;
    for (const TensorId id : model.tensors.ids()) {
        if (model.tensors[id].variable && model.tensors[id].arena_offset) {
            variables.push_back(id);
        }
    }
    return variables;
}

const Array& array_named(const std::vector<Array>& arrays, const std::string& name) {
    const auto found = std::ranges::find(arrays, name, &Array::name);
    if (found == arrays.end()) {
        throw Error(fmt::format("the archive has no '{}', so it is not a compiled model", name));
    }
    return *found;
}

int size_in(int64_t size, const std::string& key) {
    if (size < 0 || size > INT32_MAX) {
        throw Error(fmt::format("'{}' holds {}; expected 0 to {}", key, size, INT32_MAX));
    }
    return static_cast<int>(size);
}

Tensor constant_in(const std::vector<Array>& arrays, const std::string& key) {
    const std::string& data = array_named(arrays, key).data;
    return {.name = key,
            .type = DataType::UInt8,
            .shape = {static_cast<int>(data.size())},
            .data = Bytes({data.begin(), data.end()})};
}

Tensor scratch_in(const std::vector<Array>& arrays, const std::string& name) {
    const std::string key = name + "_shape";
    const std::vector<int64_t> sizes = integers_in(array_named(arrays, key));
    return {.name = name,
            .type = DataType::UInt8,
            .shape = {sizes.empty() ? 0 : size_in(sizes.back(), key)}};
}

/// The file has no names and no types, so the tensors are numbered, and taken as signed.
std::vector<TensorId> read_tensors(const std::vector<Array>& arrays, const std::string& role,
                                   Graph& model) {
    const auto column = [&](const char* suffix) {
        return integers_in(array_named(arrays, role + suffix));
    };
    const std::vector<int64_t> shapes = column("_shape"), widths = column("_elem_size"),
                               regions = column("_region"), offsets = column("_offset");
    const size_t count = offsets.size(), rank = shapes.size() / std::max<size_t>(count, 1);
    if (widths.size() != count || regions.size() != count || shapes.size() != count * rank) {
        throw Error(fmt::format("the archive's lists of {}s differ in length", role));
    }
    std::vector<TensorId> ids;
    for (size_t i = 0; i < count; ++i) {
        constexpr std::array types{DataType::Int8, DataType::Int16, DataType::Int32,
                                   DataType::Int64};
        const auto* type =
            std::ranges::find(types, widths[i], [](DataType each) { return size_of(each); });
        if (type == types.end() || regions[i] != region::arena) {
            throw Error(fmt::format("{} {} has elements of {} bytes in region {}; expected 1, 2, 4 "
                                    "or 8 bytes in the scratch, region {}",
                                    role, i, widths[i], regions[i], int64_t{region::arena}));
        }
        Tensor tensor{.name = fmt::format("{}_{}", role, i),
                      .type = *type,
                      .variable = role == "variable",
                      .arena_offset = size_in(offsets[i], role + "_offset")};
        int64_t size_bytes = widths[i];
        for (const int64_t size : std::span(shapes).subspan(i * rank, rank)) {
            tensor.shape.push_back(size_in(size, role + "_shape"));
            size_bytes = size_in(size_bytes * size, role + "_shape");
        }
        ids.push_back(model.tensors.add(std::move(tensor)));
    }
    return ids;
}

} // namespace

std::vector<Array> raw_arrays(const Compilation& compilation) {
    require_one_call(compilation);
    const Call& call = compilation.binary.calls.front();
    const Graph& model = compilation.binary.model;
    const Program& program = compilation.program;
    std::vector<Array> arrays{byte_string("cmd_data", call.payload),
                              byte_string("weight_data", call.constants),
                              integers("weight_region", {region::constants}, {})};
    add_scratch(arrays, "scratch", program.arena_bytes, region::arena);
    add_scratch(arrays, "scratch_fast", program.cache_bytes,
                program.cache_bytes > 0 ? region::cache : 0);
    add_tensors(arrays, "input", model, model.inputs);
    add_tensors(arrays, "output", model, model.outputs);
    add_tensors(arrays, "variable", model, variables_of(model));
    return arrays;
}

Graph raw_model(const std::vector<Array>& arrays) {
    Graph model;
    Operator call{
        .kind = OperatorKind::Custom, .type = "ethos-u", .custom_options = Bytes({1, 4, 1})};
    for (const Tensor& tensor :
         {constant_in(arrays, "cmd_data"), constant_in(arrays, "weight_data"),
          scratch_in(arrays, "scratch"), scratch_in(arrays, "scratch_fast")}) {
        call.inputs.push_back(model.tensors.add(tensor));
    }
    model.tensors[call.inputs[2]].arena_offset = 0;
    model.inputs = read_tensors(arrays, "input", model);
    model.outputs = call.outputs = read_tensors(arrays, "output", model);
    call.inputs.insert(call.inputs.end(), model.inputs.begin(), model.inputs.end());
    if (std::ranges::count(arrays, "variable_offset", &Array::name) > 0) {
        std::ranges::copy(read_tensors(arrays, "variable", model), std::back_inserter(call.inputs));
    }
    model.operators.push_back(std::move(call));
    return model;
}

} // namespace carina::npz
