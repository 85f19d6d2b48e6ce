// A test for the board: one set of inputs, and what the simulator makes of them.
#include "cpp_text.hpp"
#include "firmware.hpp"

#include <carina/error.hpp>
#include <carina/inference.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

namespace carina::firmware {
namespace {

constexpr std::string_view header_layout = R"({banner}#pragma once

#include "{name}.hpp"

#include <string.h>

namespace {name} {{

// The outputs are the simulator's, which the NPU should match byte for byte.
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
        for (size_t at = 0; at != outputs[i].bytes; ++at) {{
            if (found[at] != test_outputs[i][at] && result.differing_bytes++ == 0) {{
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

constexpr std::string_view source_layout = R"({banner}#include "{name}_self_test.hpp"

namespace {name} {{

{inputs}
{outputs}
}} // namespace {name}
)";

void require_npu_only(const Compilation& compilation) {
    if (const auto& fallbacks = compilation.workload.fallbacks; !fallbacks.empty()) {
        const OperatorId first = fallbacks.front().source;
        throw Error(fmt::format(
            "the self-test needs a model that is wholly on the NPU, and this one has {} on the "
            "CPU, first {} '{}'. --quantised-io removes the conversions from and to float",
            fallbacks.size(), compilation.graph.operators[first].type,
            name_of(compilation.graph, first)));
    }
}

Bytes read_input(const std::string& path, const Tensor& tensor) {
    std::ifstream file(path, std::ios::binary);
    std::vector<uint8_t> bytes(tensor.size_bytes());
    if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)) || file.get() != EOF) {
        throw Error(
            fmt::format("{} must be a readable file of exactly {} bytes, for the input '{}'", path,
                        bytes.size(), tensor.name));
    }
    return Bytes(std::move(bytes));
}

std::vector<Bytes> inputs_for(const Graph& model, const std::vector<std::string>& paths) {
    if (!paths.empty() && paths.size() != model.inputs.size()) {
        throw Error(fmt::format("self_test_inputs has {} files, and the model has {} inputs",
                                paths.size(), model.inputs.size()));
    }
    std::minstd_rand noise;
    std::vector<Bytes> inputs;
    for (const TensorId id : model.inputs) {
        if (!paths.empty()) {
            inputs.push_back(read_input(paths[inputs.size()], model.tensors[id]));
            continue;
        }
        std::vector<uint8_t> bytes(model.tensors[id].size_bytes());
        std::ranges::generate(bytes, [&] { return noise() >> 8; });
        inputs.emplace_back(std::move(bytes));
    }
    return inputs;
}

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

std::vector<OutputFile> self_test_files(const Sources& sources, const Simulator& simulator,
                                        const std::vector<std::string>& input_paths) {
    using fmt::arg;
    const Compilation& compilation = sources.compilation;
    require_npu_only(compilation);
    const Binary& binary = compilation.binary;
    const std::vector<Bytes> inputs = inputs_for(binary.model, input_paths);
    const std::vector<Bytes> outputs = simulate(binary.model, binary.calls, simulator, inputs);
    const std::string banner = sources.banner();
    return {
        sources.file("_self_test.hpp",
                     fmt::format(header_layout, arg("banner", banner), arg("name", sources.name),
                                 arg("network", string_literal(compilation.model_name + "_carina")),
                                 arg("cycles", std::llround(compilation.estimate.cycles)))),
        sources.file("_self_test.cpp",
                     fmt::format(source_layout, arg("banner", banner), arg("name", sources.name),
                                 arg("inputs", arrays("input", inputs)),
                                 arg("outputs", arrays("output", outputs))))};
}

} // namespace carina::firmware
