#include "cpp_text.hpp"
#include "firmware.hpp"

#include <carina/inference.hpp>

#include <fmt/core.h>

#include <cmath>

namespace carina::firmware {
namespace {

constexpr std::string_view header_layout = R"({banner}#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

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
// tflite::MicroMutableOpResolver<{name}::operator_count> resolver;
// {name}::add_operators(resolver);
{missing}constexpr unsigned operator_count = {operator_count};
template <class Resolver> bool add_operators(Resolver& resolver) {{
    (void)resolver;
    bool added = true; // 0 is kTfLiteOk.
{calls}    return added;
}}

}} // namespace {name}
)";

constexpr std::string_view source_layout = R"({banner}#include "{name}.hpp"

// Define this to place the model, for example as __attribute__((section("nn_model"))).
#ifndef CARINA_MODEL_ATTRIBUTE
#define CARINA_MODEL_ATTRIBUTE
#endif

namespace {name} {{

alignas(32) const uint8_t model[model_bytes] CARINA_MODEL_ATTRIBUTE = {{{bytes}}};

}} // namespace {name}
)";

std::string place_of(const MemorySystem& system, Memory memory) {
    return fmt::format("It must lie where the NPU's port {} reaches it ({}).",
                       system.port_index(memory), system.port(memory).kind);
}

std::string tensor_entry(const Tensor& tensor) {
    std::string shape;
    for (const int size : tensor.shape) {
        shape += fmt::format("{}{}", shape.empty() ? "" : ", ", size);
    }
    const Quantisation& quantisation = tensor.quantisation;
    const bool single = quantisation.scales.size() == 1 && std::isfinite(quantisation.scales[0]);
    return fmt::format("    {{{}, \"{}\", {}, {{{}}}, {}, {:.8e}f, {}}},\n",
                       string_literal(tensor.name), name_of(tensor.type), tensor.shape.size(),
                       shape, tensor.size_bytes(), single ? quantisation.scales[0] : 0.0F,
                       single ? static_cast<int32_t>(quantisation.zero_points[0]) : 0);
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

struct Registrations {
    std::string calls, missing;
};

Registrations registrations(const std::vector<NeededKernel>& kernels) {
    Registrations result;
    for (const auto& [type, method] : kernels) {
        if (!method.empty()) {
            result.calls += fmt::format("    added = added && resolver.{}() == 0;\n", method);
        } else {
            result.missing += fmt::format("// TFLite Micro has no kernel for {}: add your own. The "
                                          "count leaves room for it.\n",
                                          string_literal(type));
        }
    }
    return result;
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

std::string header(const Sources& sources) {
    using fmt::arg;
    const Compilation& compilation = sources.compilation;
    const Graph& model = compilation.binary.model;
    const MemorySystem& memory = compilation.target.memory;
    const RuntimeNeeds& needs = compilation.runtime_needs;
    const auto [calls, missing] = registrations(needs.kernels);
    return fmt::format(
        header_layout, arg("banner", sources.banner()), arg("name", sources.name),
        arg("model_place", place_of(memory, Memory::Constants)),
        arg("model_bytes", compilation.file.size()),
        arg("arena_place", place_of(memory, Memory::Arena)), arg("planned", needs.planned_bytes),
        arg("margin", needs.arena_bytes - needs.planned_bytes - needs.optimised_kernel_bytes),
        arg("optimised", needs.optimised_kernel_bytes), arg("resets", state_resets(model)),
        arg("alignment", std::max(32, compilation.cpu_alignment_bytes)),
        arg("cache_place", compilation.program.cache_bytes > 0
                               ? "The fast memory for ethosu_init. It must be given, in SRAM."
                               : "There is no fast memory: give ethosu_init a null pointer and 0."),
        arg("cache_bytes", compilation.program.cache_bytes), arg("axes", most_axes(model)),
        arg("inputs", tensor_table("input", model, model.inputs)),
        arg("outputs", tensor_table("output", model, model.outputs)), arg("missing", missing),
        arg("operator_count", needs.kernels.size()), arg("calls", calls));
}

} // namespace

std::vector<OutputFile> model_files(const Sources& sources) {
    return {
        sources.file(".hpp", header(sources)),
        sources.file(".cpp",
                     fmt::format(source_layout, fmt::arg("banner", sources.banner()),
                                 fmt::arg("name", sources.name),
                                 fmt::arg("bytes", byte_list(sources.compilation.file.span()))))};
}

} // namespace carina::firmware
