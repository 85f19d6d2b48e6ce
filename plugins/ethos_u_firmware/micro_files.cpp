// The C++ sources for firmware that runs TFLite Micro.
#include "c_text.hpp"
#include "ethos_u/command_format.hpp"
#include "firmware.hpp"

#include <carina/inference.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace carina::firmware {
namespace {

constexpr std::string_view header_start = R"({}#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
)";

constexpr std::string_view model_layout = R"(
namespace {name} {{

// For tflite::GetModel. {model_place}
constexpr size_t model_bytes = {model_bytes};
extern const uint8_t model[model_bytes];

// The tensor arena. {arena_place}
// The margin is what TFLite Micro adds to the plan: its records, its CPU kernels' buffers and the
// tensors that it places itself. Its second term is needed only with CMSIS-NN's kernels.
constexpr size_t planned_arena_bytes = {planned};
constexpr size_t arena_margin_bytes = {margin} + {optimised};
constexpr size_t arena_bytes = planned_arena_bytes + arena_margin_bytes;
constexpr size_t arena_alignment = {alignment}; // At least a line of the CPU's data cache.

// Gives the state that the NPU keeps its first values. Releases of TFLite Micro from 2022 do not:
// with those, call this after AllocateTensors and after each Reset. With later ones it is harmless.
inline void reset_state(void* arena) {{
    (void)arena;
{resets}}}

// {cache_place}
constexpr size_t cache_bytes = {cache_bytes};

// real value = scale * (stored value - zero_point). The scale is 0 if there is no single one.
struct TensorInfo {{
    const char* name;
    const char* type;
    int rank;
    int shape[{axes}];
    size_t bytes;
    float scale;
    int32_t zero_point;
}};

{inputs}
{outputs}
{addresses}{operators}
}} // namespace {name}
)";

constexpr std::string_view addresses_layout =
    R"(// Copies what is to stay in SRAM, once. Then clean those bytes from the CPU's data cache.
constexpr size_t resident_bytes = {resident_bytes};
inline void copy_resident(void* sram) {{
    (void)sram;
{copies}}}

// Where the firmware has put things, each on a multiple of 32. What is null stays where TFLite Micro
// has it. The inputs lie one after another, at their offsets, and so do the outputs.
struct Addresses {{
    const void* resident;
    const void* inputs;
    void* outputs;
}};
constexpr size_t inputs_bytes = {inputs_bytes}, input_offsets[] = {{{input_offsets}}};
constexpr size_t outputs_bytes = {outputs_bytes}, output_offsets[] = {{{output_offsets}}};

// Call it from the driver's hook, ethosu_address_remap, while this model runs.
inline uint64_t remap(uint64_t address, int index, const Addresses& given) {{
    (void)index, (void)given;
{remaps}    return address;
}}

)";

constexpr std::string_view operators_layout =
    R"(// tflite::MicroMutableOpResolver<{name}::operator_count> resolver;
// {name}::add_operators(resolver);
{missing}constexpr unsigned operator_count = {operator_count};
template <class Resolver> bool add_operators(Resolver& resolver) {{
    (void)resolver;
    bool added = true; // 0 is kTfLiteOk.
{calls}    return added;
}}
)";

constexpr std::string_view shared_layout = R"(
namespace {name} {{

// One arena for all the models. Make one tflite::MicroAllocator of it, and give that to each
// interpreter. A model's inputs and outputs last only until another model runs.
constexpr size_t arena_bytes = {arena_bytes};
constexpr size_t arena_alignment = {alignment};
constexpr size_t cache_bytes = {cache_bytes};

// Call it after the last AllocateTensors, which uses the bytes in which the state will lie.
inline void reset_state(void* arena) {{
{resets}}}

{operators}
}} // namespace {name}
)";

constexpr std::string_view source_start = R"({}#include "{}.hpp"

// Define this to place the model, for example as __attribute__((section("nn_model"))).
#ifndef CARINA_MODEL_ATTRIBUTE
#define CARINA_MODEL_ATTRIBUTE
#endif
)";

constexpr std::string_view array_layout = R"(
namespace {name} {{

alignas(32) const uint8_t model[model_bytes] CARINA_MODEL_ATTRIBUTE = {{{bytes}}};

}} // namespace {name}
)";

std::string place_of(const MemorySystem& system, Memory memory) {
    return fmt::format("It must lie where the NPU's port {} reaches it ({}).",
                       system.port_index(memory), system.port(memory).kind);
}

std::string tensor_entry(const Tensor& tensor) {
    const auto [scale, zero_point] = scaling_of(tensor);
    return fmt::format("    {{{}, \"{}\", {}, {{{}}}, {}, {:.8e}f, {}}},\n",
                       string_literal(tensor.name), name_of(tensor.type), tensor.shape.size(),
                       number_list(tensor.shape), tensor.size_bytes(), scale, zero_point);
}

std::string tensor_table(std::string_view role, const Graph& model,
                         const std::vector<TensorId>& ids) {
    std::string entries = ids.empty() ? "    {},\n" : "";
    for (const TensorId id : ids) {
        entries += tensor_entry(model.tensors[id]);
    }
    return fmt::format(
        "constexpr size_t {0}_count = {1};\nconstexpr TensorInfo {0}s[] = {{\n{2}}};\n", role,
        ids.size(), entries);
}

size_t most_axes(const Graph& model) {
    size_t axes = 6;
    for (const Tensor& tensor : model.tensors) {
        axes = std::max(axes, tensor.shape.size());
    }
    return axes;
}

std::string operators(const std::string& name, const std::vector<NeededKernel>& kernels) {
    std::string calls;
    std::string missing;
    for (const auto& [type, method] : kernels) {
        if (!method.empty()) {
            calls += fmt::format("    added = added && resolver.{}() == 0;\n", method);
        } else {
            missing += fmt::format("// TFLite Micro has no kernel for {}: add your own. The "
                                   "count leaves room for it.\n",
                                   string_literal(type));
        }
    }
    return fmt::format(operators_layout, fmt::arg("name", name), fmt::arg("missing", missing),
                       fmt::arg("operator_count", kernels.size()), fmt::arg("calls", calls));
}

std::string state_resets(const Graph& model) {
    std::string text;
    for (const Tensor& tensor : model.tensors) {
        if (tensor.variable && tensor.arena_offset) {
            text += fmt::format("    memset(static_cast<uint8_t*>(arena) + {}, {}, {});\n",
                                *tensor.arena_offset, reset_byte(tensor), tensor.size_bytes());
        }
    }
    return text;
}

/// Where the file has the tensor with those bytes. Equal tensors are stored once, after their size.
size_t offset_in(const Bytes& file, const Bytes& bytes) {
    const auto size = static_cast<uint32_t>(bytes.size());
    std::string stored(sizeof size, '\0');
    std::memcpy(stored.data(), &size, sizeof size);
    return file.text().find(stored.append(bytes.text())) + sizeof size;
}

std::string offsets_of(const Model& model, const std::vector<TensorId>& ids, RegionUse use) {
    std::string list;
    for (const TensorId id : ids) {
        const RegionAddress address =
            address_in(model.compilation.binary.calls.front(),
                       model.graph().tensors[id].arena_offset.value_or(-1));
        const bool apart = address.region != 0 && address.region == model.memory().region_for(use);
        list += apart ? fmt::format("{}, ", address.offset) : "SIZE_MAX /* in the arena */, ";
    }
    return list + "0";
}

std::string addresses(const Model& model) {
    using fmt::arg;
    const Compilation& compilation = model.compilation;
    const int inputs = model.memory().region_for(RegionUse::Inputs),
              outputs = model.memory().region_for(RegionUse::Outputs);
    if (compilation.binary.calls.empty() ||
        (inputs == 0 && model.memory().region_for(RegionUse::Resident) == 0)) {
        return {};
    }
    std::string copies;
    std::string remaps;
    for (const auto& [bytes, offset, base_address] : resident_parts(compilation)) {
        const size_t stored = offset_in(compilation.file, bytes);
        copies += fmt::format("    memcpy(static_cast<uint8_t*>(sram) + {}, model + {}, {});\n",
                              offset, stored, bytes.size());
        remaps += fmt::format(
            "    if (index == {0} && given.resident && address - uintptr_t(model + {1}) < {2}) {{\n"
            "        return uintptr_t(given.resident) + {3} + (address - uintptr_t(model + "
            "{1}));\n    }}\n",
            base_address, stored, bytes.size(), offset);
    }
    const auto& sizes = compilation.program.region_bytes;
    for (const auto& [region, field] : {std::pair(inputs, "inputs"), {outputs, "outputs"}}) {
        if (sizes[region] > 0) {
            remaps += fmt::format("    if (index == {0} && given.{1}) {{\n        return "
                                  "uintptr_t(given.{1});\n    }}\n",
                                  ethos_u::region::of_host(region), field);
        }
    }
    return fmt::format(
        addresses_layout, arg("resident_bytes", compilation.resident_bytes()),
        arg("copies", copies), arg("remaps", remaps),
        arg("inputs_bytes", round_up(sizes[inputs], 32)),
        arg("outputs_bytes", round_up(sizes[outputs], 32)),
        arg("input_offsets", offsets_of(model, model.graph().inputs, RegionUse::Inputs)),
        arg("output_offsets", offsets_of(model, model.graph().outputs, RegionUse::Outputs)));
}

std::string declarations(const Sources& sources, const Model& model) {
    using fmt::arg;
    const Compilation& compilation = model.compilation;
    const Graph& graph = model.graph();
    const RuntimeNeeds& needs = compilation.runtime_needs;
    return fmt::format(
        model_layout, arg("name", model.name),
        arg("model_place", place_of(model.memory(), Memory::Constants)),
        arg("model_bytes", compilation.file.size()),
        arg("arena_place", place_of(model.memory(), Memory::Arena)),
        arg("planned", needs.planned_bytes),
        arg("margin", needs.arena_bytes - needs.planned_bytes - needs.optimised_kernel_bytes),
        arg("optimised", needs.optimised_kernel_bytes), arg("resets", state_resets(graph)),
        arg("alignment", sources.alignment()),
        arg("cache_place", compilation.program.cache_bytes > 0
                               ? "The fast memory for ethosu_init. It must be given, in SRAM."
                               : "There is no fast memory: give ethosu_init a null pointer and 0."),
        arg("cache_bytes", compilation.program.cache_bytes), arg("axes", most_axes(graph)),
        arg("inputs", tensor_table("input", graph, graph.inputs)),
        arg("outputs", tensor_table("output", graph, graph.outputs)),
        arg("addresses", addresses(model)), arg("operators", operators(model.name, needs.kernels)));
}

/// The models' plans overlap, and what TFLite Micro keeps of each is stacked.
std::string shared_declarations(const Sources& sources) {
    using fmt::arg;
    int64_t planned = 0, margins = 0, cache_bytes = 0;
    std::vector<NeededKernel> kernels;
    std::string resets;
    for (const Model& model : sources.models) {
        const RuntimeNeeds& needs = model.compilation.runtime_needs;
        planned = std::max(planned, needs.planned_bytes);
        margins += needs.arena_bytes - needs.planned_bytes;
        cache_bytes = std::max(cache_bytes, model.compilation.program.cache_bytes);
        std::ranges::copy_if(
            needs.kernels, std::back_inserter(kernels), [&](const NeededKernel& kernel) {
                return std::ranges::count(kernels, kernel.type, &NeededKernel::type) == 0;
            });
        resets += fmt::format("    {}::reset_state(arena);\n", model.name);
    }
    return fmt::format(shared_layout, arg("name", sources.name),
                       arg("arena_bytes", planned + margins), arg("alignment", sources.alignment()),
                       arg("cache_bytes", cache_bytes), arg("resets", resets),
                       arg("operators", operators(sources.name, kernels)));
}

} // namespace

std::vector<OutputFile> micro_files(const Sources& sources) {
    std::string header = fmt::format(header_start, sources.banner());
    std::string source = fmt::format(source_start, sources.banner(), sources.name);
    for (const Model& model : sources.models) {
        header += declarations(sources, model);
        source += fmt::format(array_layout, fmt::arg("name", model.name),
                              fmt::arg("bytes", byte_list(model.compilation.file.span())));
    }
    header += sources.models.size() > 1 ? shared_declarations(sources) : "";
    return {sources.file(".hpp", header), sources.file(".cpp", source)};
}

} // namespace carina::firmware
