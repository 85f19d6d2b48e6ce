#include "raw_model.hpp"

#include "ethos_u/command_format.hpp"

#include <carina/error.hpp>

#include <carina/inference.hpp>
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
                 const Call& call, const std::vector<TensorId>& ids) {
    std::vector<int64_t> shapes, element_bytes, regions, offsets;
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
        const RegionAddress address = address_in(call, *tensor.arena_offset);
        regions.push_back(address.region == 0 ? region::arena : region::of_host(address.region));
        offsets.push_back(address.offset);
    }
    const size_t count = ids.size();
    arrays.push_back(integers(role + "_shape", shapes, {count, axes}));
    arrays.push_back(integers(role + "_elem_size", element_bytes, {count}));
    arrays.push_back(integers(role + "_region", regions, {count}));
    arrays.push_back(integers(role + "_offset", offsets, {count}));
}

/// Vela has neither banks nor resident constants, so these keys are there only if they are used.
void add_regions(std::vector<Array>& arrays, const Compilation& compilation, const Call& call) {
    const MemorySystem& memory = compilation.target.memory;
    std::vector<int64_t> numbers, sizes;
    for (int number = 1; number < std::ssize(call.regions); ++number) {
        const CallRegion& at = call.regions[number];
        if (!at.constants.empty()) {
            arrays.push_back(byte_string("resident_data", at.constants));
            arrays.push_back(integers("resident_region", {region::of_host(number)}, {}));
        } else if (at.size_bytes > 0) {
            numbers.push_back(region::of_host(number));
            sizes.push_back(at.size_bytes);
        }
    }
    if (memory.resident_commands) {
        arrays.push_back(integers("resident_commands", {1}, {}));
    }
    if (!numbers.empty()) {
        arrays.push_back(integers("region_number", numbers, {numbers.size()}));
        arrays.push_back(integers("region_size", sizes, {sizes.size()}));
    }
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

/// As byte strings of one width, of which an empty one stands for zeros.
void add_first_values(std::vector<Array>& arrays, const Graph& model) {
    std::vector<int64_t> sizes;
    for (const TensorId id : variables_of(model)) {
        sizes.push_back(std::ssize(model.tensors[id].first_value));
    }
    const auto width = static_cast<size_t>(sizes.empty() ? 0 : std::ranges::max(sizes));
    if (width == 0) {
        return;
    }
    Array values{"variable_data", fmt::format("|S{}", width), {sizes.size()}};
    for (const TensorId id : variables_of(model)) {
        const std::string_view bytes = model.tensors[id].first_value.text();
        values.data.append(bytes).append(width - bytes.size(), '\0');
    }
    arrays.push_back(std::move(values));
    arrays.push_back(integers("variable_data_size", sizes, {sizes.size()}));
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

std::vector<int64_t> column_in(const std::vector<Array>& arrays, const std::string& key) {
    return std::ranges::count(arrays, key, &Array::name) > 0 ? integers_in(array_named(arrays, key))
                                                             : std::vector<int64_t>();
}

int further_region(int64_t number, const std::string& key) {
    if (number <= region::cache || number >= region::count) {
        throw Error(fmt::format("'{}' holds {}; expected {} to {}", key, number, region::cache + 1,
                                region::count - 1));
    }
    return static_cast<int>(number);
}

/// The tensors that lie in each region after the cache, at their offsets there.
using Lodgers = std::array<std::vector<TensorId>, region::count>;

/// Lays the regions end to end after the scratch, and gives the operator a tensor for each.
void add_region_tensors(const std::vector<Array>& arrays, const Lodgers& lodgers, Graph& model,
                        Operator& call) {
    std::array<Tensor, region::count> regions;
    std::array<int64_t, region::count> sizes{};
    const std::vector<int64_t> numbers = column_in(arrays, "region_number"),
                               stated = column_in(arrays, "region_size");
    for (size_t i = 0; i < std::min(numbers.size(), stated.size()); ++i) {
        sizes[further_region(numbers[i], "region_number")] = size_in(stated[i], "region_size");
    }
    for (const int64_t number : column_in(arrays, "resident_region")) {
        regions[further_region(number, "resident_region")] = constant_in(arrays, "resident_data");
    }
    const TensorId scratch = call.inputs[2];
    int64_t end = round_up(model.tensors[scratch].size_bytes(), ethos_u::payload::alignment);
    for (size_t number = region::cache + 1; number < regions.size(); ++number) {
        for (const TensorId id : lodgers[number]) {
            Tensor& tensor = model.tensors[id];
            sizes[number] =
                std::max(sizes[number], tensor.arena_offset.value_or(0) + tensor.size_bytes());
            tensor.arena_offset = tensor.arena_offset.value_or(0) + end;
        }
        if (const int64_t size = round_up(sizes[number], ethos_u::payload::alignment); size > 0) {
            regions[number] = {.name = fmt::format("region {}", number),
                               .type = DataType::UInt8,
                               .shape = {size_in(size, "region_size")},
                               .arena_offset = end};
            end += size;
        }
        if (!regions[number].shape.empty()) {
            call.inputs.resize(number + 1, scratch);
            call.inputs.push_back(model.tensors.add(regions[number]));
        }
    }
}

/// The file has no names and no types, so the tensors are numbered, and taken as signed.
std::vector<TensorId> read_tensors(const std::vector<Array>& arrays, const std::string& role,
                                   Graph& model, Lodgers& lodgers) {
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
        if (type == types.end()) {
            throw Error(fmt::format("{} {} has elements of {} bytes; expected 1, 2, 4 or 8", role,
                                    i, widths[i]));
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
        if (regions[i] != region::arena) {
            lodgers[further_region(regions[i], role + "_region")].push_back(ids.back());
        }
    }
    return ids;
}

void read_first_values(const std::vector<Array>& arrays, Graph& model,
                       const std::vector<TensorId>& ids) {
    const std::vector<int64_t> sizes = column_in(arrays, "variable_data_size");
    for (size_t i = 0; i < std::min(sizes.size(), ids.size()); ++i) {
        const std::string& all = array_named(arrays, "variable_data").data;
        Tensor& tensor = model.tensors[ids[i]];
        const size_t width = all.size() / sizes.size();
        if (sizes[i] != 0 &&
            (sizes[i] != tensor.size_bytes() || static_cast<size_t>(sizes[i]) > width)) {
            throw Error(fmt::format("the first value of variable {} has the wrong size", i));
        }
        const std::string bytes = all.substr(i * width, sizes[i]);
        tensor.first_value = Bytes({bytes.begin(), bytes.end()});
    }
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
    add_tensors(arrays, "input", model, call, model.inputs);
    add_tensors(arrays, "output", model, call, model.outputs);
    add_tensors(arrays, "variable", model, call, variables_of(model));
    add_first_values(arrays, model);
    add_regions(arrays, compilation, call);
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
    Lodgers lodgers;
    model.inputs = read_tensors(arrays, "input", model, lodgers);
    model.outputs = call.outputs = read_tensors(arrays, "output", model, lodgers);
    std::vector<TensorId> read = model.inputs;
    if (std::ranges::count(arrays, "variable_offset", &Array::name) > 0) {
        const std::vector<TensorId> variables = read_tensors(arrays, "variable", model, lodgers);
        read_first_values(arrays, model, variables);
        std::ranges::copy(variables, std::back_inserter(read));
    }
    add_region_tensors(arrays, lodgers, model, call);
    call.inputs.insert(call.inputs.end(), read.begin(), read.end());
    model.operators.push_back(std::move(call));
    return model;
}

} // namespace carina::npz
