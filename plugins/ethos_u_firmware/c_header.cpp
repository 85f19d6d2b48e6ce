// The header of the C sources. What a model may not need is inline, and so costs no flash.
#include "c_memories.hpp"
#include "c_text.hpp"

#include <carina/inference.hpp>

#include <fmt/core.h>

#include <cmath>

namespace carina::firmware {
namespace {

constexpr std::string_view header_layout = R"({banner}#ifndef {NAME}_H
#define {NAME}_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#ifndef CARINA_COMMON
#define CARINA_COMMON
// What invoke returns.
enum {{ CARINA_OK = 0, CARINA_NPU_FAILED = -1, CARINA_MISALIGNED = -2, CARINA_NOT_INITIALISED = -3 }};

// Rounds to the nearest step, with ties away from zero, as TFLite does.
static inline int32_t carina_quantise(float value, float scale, int32_t zero_point, int32_t lowest,
                                      int32_t highest) {{
    const float steps = value / scale;
    int32_t whole;
    if (!(steps > (float)(lowest - zero_point))) {{
        return lowest;
    }}
    if (steps > (float)(highest - zero_point)) {{
        return highest;
    }}
    whole = (int32_t)steps;
    return zero_point + whole + (steps - (float)whole >= 0.5f) - (steps - (float)whole <= -0.5f);
}}
#endif

// All the memory that the NPU writes, or needs in SRAM. To place one, define its macro when you
// build {name}.c, for example as __attribute__((section(".sram"))). It need not start as zeros.
#define {NAME}_ALIGNMENT {alignment}
{arrays}{models}
#ifdef __cplusplus
}}
#endif

#endif
)";

constexpr std::string_view model_layout = R"(
// The model {model_name}.
#define {NAME}_MODELLED_CYCLES {cycles}ULL
#define {NAME}_INPUT_COUNT {input_count}
#define {NAME}_OUTPUT_COUNT {output_count}
{blocks}
// Call it once, after ethosu_init. It copies the resident constants, and resets the state.
void {name}_init(void);
// Returns the model's state, if it has any, to its first values.
void {name}_reset(void);
// Runs one inference, and waits for it. {lives}
int {name}_invoke({parameters});
{self_test}{edges})";

constexpr std::string_view edge_layout = R"(
// {label}: {tensor_name}.
#define {EDGE}_SHAPE {{{shape}}}
#define {EDGE}_ELEMENTS {elements}
#define {EDGE}_BYTES {bytes}
{offset}static inline {type}* {edge}({parameter}) {{
    return ({type}*)(void*)({address});
}}
)";

constexpr std::string_view scaling_layout = R"(#define {EDGE}_SCALE {scale:.8e}f
#define {EDGE}_ZERO_POINT ({zero_point})
static inline void {function}({from}* from, {to}* to) {{
    size_t i;
    for (i = 0; i != {EDGE}_ELEMENTS; ++i) {{
        to[i] = {value};
    }}
}}
)";

std::string type_of(DataType type) {
    switch (type) {
    case DataType::Int8:
    case DataType::UInt8:
    case DataType::Int16:
    case DataType::Int32:
    case DataType::Int64: return fmt::format("{}_t", name_of(type));
    case DataType::Float32: return "float";
    default: return "uint8_t";
    }
}

std::string conversion(const Model& model, const Tensor& tensor, const std::string& role,
                       size_t index) {
    using fmt::arg;
    const auto [scale, zero_point] = scaling_of(tensor);
    if (scale == 0 || tensor.type > DataType::Int16) {
        return {};
    }
    const bool is_input = role == "input";
    const std::string type = type_of(tensor.type),
                      macro = upper_case(fmt::format("{}_{}_{}", model.name, role, index));
    const std::string limit = upper_case(std::string(name_of(tensor.type)));
    const std::string value =
        is_input
            ? fmt::format("({0})carina_quantise(from[i], {1}_SCALE, {1}_ZERO_POINT, {2}, {3}_MAX)",
                          type, macro, tensor.type == DataType::UInt8 ? "0" : limit + "_MIN", limit)
            : fmt::format("{0}_SCALE * (float)(from[i] - {0}_ZERO_POINT)", macro);
    return fmt::format(scaling_layout, arg("EDGE", macro), arg("scale", scale),
                       arg("zero_point", zero_point),
                       arg("function", fmt::format("{}_{}quantise_{}_{}", model.name,
                                                   is_input ? "" : "de", role, index)),
                       arg("from", is_input ? "const float" : "const " + type),
                       arg("to", is_input ? type : "float"), arg("value", value));
}

std::string edges(const Model& model, const Memories& memories, const std::string& role,
                  const std::vector<TensorId>& ids) {
    using fmt::arg;
    std::string text;
    for (size_t index = 0; index < ids.size(); ++index) {
        const Tensor& tensor = model.graph().tensors[ids[index]];
        const std::string edge = fmt::format("{}_{}_{}", model.name, role, index);
        const std::string constness = role == "input" ? "" : "const ";
        const bool apart = has_separate_io(model);
        const int64_t offset =
            address_in(model.compilation.binary.calls.front(), tensor.arena_offset.value_or(0))
                .offset;
        text += fmt::format(
            edge_layout, arg("label", fmt::format("The {} {}", role, index)),
            arg("tensor_name", string_literal(tensor.name)), arg("EDGE", upper_case(edge)),
            arg("edge", edge), arg("shape", tensor.shape.empty() ? "1" : number_list(tensor.shape)),
            arg("elements", tensor.elements()), arg("bytes", tensor.size_bytes()),
            arg("type", constness + type_of(tensor.type)),
            arg("offset",
                apart ? fmt::format("#define {}_OFFSET {}\n", upper_case(edge), offset) : ""),
            arg("parameter", apart ? fmt::format("{}void* {}s", constness, role) : "void"),
            arg("address", memories.address_of(model, tensor)));
        text += conversion(model, tensor, role, index);
    }
    return text;
}

std::string declarations(const Sources& sources, const Model& model, const Memories& memories) {
    using fmt::arg;
    const Graph& graph = model.graph();
    const Program& program = model.compilation.program;
    const bool apart = has_separate_io(model);
    const auto block_bytes = [&](RegionUse use) {
        return round_up(program.region_bytes[model.memory().region_for(use)], 32);
    };
    const std::string blocks =
        !apart ? ""
               : fmt::format("// The firmware has a block for the inputs and one for the outputs, "
                             "each aligned as the arena is.\n"
                             "#define {0}_INPUTS_BYTES {1}\n#define {0}_OUTPUTS_BYTES {2}\n",
                             upper_case(model.name), block_bytes(RegionUse::Inputs),
                             block_bytes(RegionUse::Outputs));
    const std::string self_test =
        !model.sample
            ? ""
            : fmt::format("// Resets the model, and runs it on stored inputs. Returns how many "
                          "bytes of the outputs differ from\n// the simulator's, or what invoke "
                          "returned if that failed. So 0 is a pass.\nlong {}_self_test({});\n",
                          model.name, apart ? "void* inputs, void* outputs" : "void");
    const std::string lives = fmt::format(
        "The inputs {}.{}", program.keeps_inputs ? "stay as they are" : "may be overwritten",
        sources.models.size() > 1 && !apart
            ? "\n// The inputs and outputs last only until another model's are written."
            : "");
    return fmt::format(
        model_layout, arg("model_name", string_literal(model.compilation.model_name)),
        arg("name", model.name), arg("NAME", upper_case(model.name)),
        arg("cycles", std::llround(model.compilation.estimate.cycles)),
        arg("input_count", graph.inputs.size()), arg("output_count", graph.outputs.size()),
        arg("blocks", blocks), arg("lives", lives), arg("parameters", invoke_parameters(model)),
        arg("self_test", self_test),
        arg("edges", edges(model, memories, "input", graph.inputs) +
                         edges(model, memories, "output", graph.outputs)));
}

} // namespace

std::string invoke_parameters(const Model& model) {
    return !has_separate_io(model)                  ? "void"
           : model.compilation.program.keeps_inputs ? "const void* inputs, void* outputs"
                                                    : "void* inputs, void* outputs";
}

std::string c_header(const Sources& sources, const Memories& memories) {
    using fmt::arg;
    const MemorySystem& system = sources.models.front().memory();
    std::string arrays;
    for (const auto& [key, size_bytes, memory] : memories.arrays()) {
        const std::string name = memories.name_of(key);
        arrays += fmt::format("#define {0}_BYTES {1}\nextern uint8_t {2}[{0}_BYTES]; // "
                              "CARINA_{3}_ATTRIBUTE; port {4} ({5})\n",
                              upper_case(name), size_bytes, name, upper_case(key),
                              system.port_index(memory), system.port(memory).kind);
    }
    std::string models;
    for (const Model& model : sources.models) {
        models += declarations(sources, model, memories);
    }
    return fmt::format(header_layout, arg("banner", sources.banner()), arg("name", sources.name),
                       arg("NAME", upper_case(sources.name)), arg("alignment", sources.alignment()),
                       arg("arrays", arrays), arg("models", models));
}

} // namespace carina::firmware
