// The inputs of a self-test, and what the simulator makes of them.
#include "firmware.hpp"

#include <carina/error.hpp>
#include <carina/inference.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>

namespace carina::firmware {
namespace {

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

/// The values that a float input can have once it is quantised; else -1 to 1.
std::pair<float, float> range_of(const Graph& model, TensorId input) {
    for (const Operator& op : model.operators) {
        if (op.kind == OperatorKind::Quantise && op.inputs[0] == input) {
            const Tensor& result = model.tensors[op.outputs[0]];
            const auto [scale, zero_point] = scaling_of(result);
            const int levels = size_of(result.type) == 1 ? 256 : 65536;
            const int lowest = result.type == DataType::UInt8 ? 0 : -levels / 2;
            return {scale * static_cast<float>(lowest - zero_point),
                    scale * static_cast<float>(lowest + levels - 1 - zero_point)};
        }
    }
    return {-1, 1};
}

/// Any bytes will do for the NPU. The CPU's kernels need finite numbers, and indices in range.
Bytes noise_for(const Graph& model, TensorId input, bool has_cpu_operators,
                std::minstd_rand& noise) {
    const Tensor& tensor = model.tensors[input];
    const auto width = static_cast<size_t>(size_of(tensor.type));
    const auto [low, high] = range_of(model, input);
    std::vector<uint8_t> bytes(tensor.size_bytes());
    for (size_t at = 0; at < bytes.size(); ++at) {
        if (tensor.type == DataType::Float32 && at % width == 0) {
            const float value =
                low + (high - low) * static_cast<float>(noise() >> 8 & 0xFFFF) / 0xFFFF;
            std::memcpy(&bytes[at], &value, width);
        } else if (tensor.type == DataType::Bool || (has_cpu_operators && width > 2)) {
            bytes[at] |= tensor.type != DataType::Float32 && at % width == 0 ? noise() >> 8 & 1 : 0;
        } else {
            bytes[at] = static_cast<uint8_t>(noise() >> 8);
        }
    }
    return Bytes(std::move(bytes));
}

} // namespace

Sample sample_of(const Compilation& compilation, const Simulator& simulator,
                 const std::vector<std::string>& input_paths) {
    const Binary& binary = compilation.binary;
    const Graph& model = binary.model;
    const bool has_cpu_operators =
        binary.calls.size() != model.operators.size() || !compilation.bodies.empty();
    std::minstd_rand noise;
    Sample sample;
    for (const TensorId id : model.inputs) {
        sample.inputs.push_back(
            input_paths.empty() ? noise_for(model, id, has_cpu_operators, noise)
                                : read_input(input_paths[sample.inputs.size()], model.tensors[id]));
    }
    sample.outputs = has_cpu_operators ? simulator.infer(compilation.file, sample.inputs)
                                       : simulate(model, binary.calls, simulator, sample.inputs);
    for (size_t i = 0; i < model.outputs.size(); ++i) {
        const Tensor& output = model.tensors[model.outputs[i]];
        if (i >= sample.outputs.size() ||
            std::ssize(sample.outputs[i].span()) != output.size_bytes()) {
            throw Error(fmt::format("the self-test cannot foresee the size of the output '{}'",
                                    output.name));
        }
    }
    return sample;
}

} // namespace carina::firmware
