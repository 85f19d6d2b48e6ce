// The test for a board that runs TFLite Micro.
#include "c_text.hpp"
#include "firmware.hpp"

#include <fmt/core.h>

#include <cmath>

namespace carina::firmware {
namespace {

constexpr std::string_view declarations = R"(
namespace {name} {{

// The outputs are the simulator's, which the NPU should match byte for byte. A float may differ in
// its last digits, since the CPU's kernels round as their library does.
extern const uint8_t* const test_inputs[];
extern const uint8_t* const test_outputs[];

// What Carina's timing model expects of the NPU.
constexpr uint64_t modelled_cycles = {cycles};

struct SelfTestResult {{
    bool passed;
    bool invoked; // False if Invoke failed; there are then no differences to count.
    size_t differing_bytes;
    size_t first_output, first_byte; // Of the first difference.
    uint64_t cycles;
}};

inline bool are_close(const uint8_t* found, const uint8_t* expected) {{
    float a, b;
    memcpy(&a, found, sizeof a);
    memcpy(&b, expected, sizeof b);
    return (a < b ? b - a : a - b) <= 1e-5f + 1e-4f * (b < 0 ? -b : b);
}}

// Call it on a tflite::MicroInterpreter straight after AllocateTensors, or after Reset.
//
// `read_cycles` reads a running counter of the NPU's clock, such as ETHOSU_PMU_Get_CCNTR. For
// `carina compare --measured`, print a CSV file like this, with the compiled file's name:
//     network,cycles
//     {network},{cycles}
template <class Interpreter>
SelfTestResult run_self_test(Interpreter& interpreter, uint64_t (*read_cycles)() = nullptr) {{
    SelfTestResult result = {{}};
    for (size_t i = 0; i != input_count; ++i) {{
        memcpy(interpreter.input(i)->data.raw, test_inputs[i], inputs[i].bytes);
    }}
    const uint64_t start = read_cycles ? read_cycles() : 0;
    result.invoked = interpreter.Invoke() == 0; // kTfLiteOk
    result.cycles = read_cycles ? read_cycles() - start : 0;
    for (size_t i = 0; i != output_count && result.invoked; ++i) {{
        const uint8_t* found = reinterpret_cast<const uint8_t*>(interpreter.output(i)->data.raw);
        const bool floats = strcmp(outputs[i].type, "float32") == 0;
        for (size_t at = 0; at != outputs[i].bytes; ++at) {{
            if (found[at] != test_outputs[i][at] &&
                !(floats && are_close(found + at / 4 * 4, test_outputs[i] + at / 4 * 4)) &&
                result.differing_bytes++ == 0) {{
                result.first_output = i;
                result.first_byte = at;
            }}
        }}
    }}
    result.passed = result.invoked && result.differing_bytes == 0;
    return result;
}}

}} // namespace {name}
)";

constexpr std::string_view definitions = R"(
namespace {name} {{

{inputs}
{outputs}
}} // namespace {name}
)";

std::string arrays(std::string_view role, const std::vector<Bytes>& tensors) {
    std::string text;
    std::string names;
    for (size_t index = 0; index < tensors.size(); ++index) {
        text += fmt::format("static const uint8_t {}_{}[] = {{{}}};\n", role, index,
                            byte_list(tensors[index].span()));
        names += fmt::format("{}_{}, ", role, index);
    }
    return fmt::format("{}const uint8_t* const test_{}s[] = {{{}nullptr}};\n", text, role, names);
}

} // namespace

std::vector<OutputFile> micro_self_test_files(const Sources& sources) {
    using fmt::arg;
    std::string header =
        fmt::format("{}#pragma once\n\n#include \"{}.hpp\"\n\n#include <string.h>\n",
                    sources.banner(), sources.name);
    std::string source =
        fmt::format("{}#include \"{}_self_test.hpp\"\n", sources.banner(), sources.name);
    for (const Model& model : sources.models) {
        const Compilation& compilation = model.compilation;
        const Sample sample = model.sample.value_or(Sample{});
        header += fmt::format(declarations, arg("name", model.name),
                              arg("network", string_literal(compilation.model_name + "_carina")),
                              arg("cycles", std::llround(compilation.estimate.cycles)));
        source += fmt::format(definitions, arg("name", model.name),
                              arg("inputs", arrays("input", sample.inputs)),
                              arg("outputs", arrays("output", sample.outputs)));
    }
    return {sources.file("_self_test.hpp", header), sources.file("_self_test.cpp", source)};
}

} // namespace carina::firmware
