// The weight decoder. An input's first two bytes are a count, and the rest a stream to decode. The
// same bytes are then taken for a filter, which must come back from Carina's own compressor.
#include "ethos_u/instruments/weight_decoder.hpp"
#include "ethos_u55_u65/decoder/filter.hpp"
#include "ethos_u55_u65/weights/weight_stream.hpp"

#include <carina/error.hpp>

#include <cstdlib>

namespace carina::ethos_u {
namespace {

constexpr size_t setting_bytes = 10;

void decode(std::span<const uint8_t> input) {
    try {
        decoded::decode_weights(input.subspan(2), input[0] | input[1] << 8);
    } catch (const Error&) {
    }
}

decoded::KernelOperation kernel_for(const Weights& weights, const WeightOrder& order) {
    const bool depthwise = order.traversal == Traversal::Depthwise;
    decoded::KernelOperation kernel{
        {.y = {.span = (weights.height - 1) * order.dilation_y + 1, .dilation = order.dilation_y},
         .x = {.span = (weights.width - 1) * order.dilation_x + 1, .dilation = order.dilation_x},
         .part_kernel_first = order.traversal == Traversal::PartKernelFirst}};
    kernel.kind = depthwise ? TaskKind::Depthwise : TaskKind::Convolution;
    kernel.ifm = {.element_bytes = order.input_bits / 8,
                  .depth = depthwise ? weights.outputs : weights.inputs};
    kernel.ofm.depth = weights.outputs;
    kernel.block_depth = order.block_depth;
    return kernel;
}

void round_trip(std::span<const uint8_t> settings, std::span<const uint8_t> data) {
    const Accelerator& accelerator = accelerators()[settings[0] % accelerators().size()];
    const WeightOrder order{.traversal = static_cast<Traversal>(settings[1] % 3),
                            .block_depth = 16 * (1 + settings[2] % 3),
                            .input_bits = settings[3] % 2 == 0 ? 8 : 16,
                            .dilation_y = 1 + settings[4] % 2,
                            .dilation_x = 1 + settings[4] / 2 % 2};
    const bool depthwise = order.traversal == Traversal::Depthwise;
    Weights weights{.outputs = 1 + settings[5] % 35,
                    .height = 1 + settings[6] % 10,
                    .width = 1 + settings[7] % 5,
                    .inputs = depthwise ? 1 : 1 + settings[8] % 35};
    const size_t row = static_cast<size_t>(weights.height) * weights.width * weights.inputs;
    weights.values.resize(row * weights.outputs);
    for (size_t index = 0; index < std::min(data.size(), weights.values.size()); ++index) {
        weights.values[index] = static_cast<int16_t>(data[index] - settings[9]);
    }

    std::array<std::vector<uint8_t>, 2> streams;
    for (int core = 0; core < accelerator.cores; ++core) {
        streams[core] = weight_stream(accelerator, weights, order, {0, weights.outputs}, core);
    }
    decoded::FilterReader reader(accelerator);
    const auto& filter = reader.read(kernel_for(weights, order), {streams[0], streams[1]});
    for (size_t index = 0; index < weights.values.size(); ++index) {
        const size_t output = index / row, place = index % row;
        if (weights.values[index] !=
            (depthwise ? filter.row(place)[output] : filter.row(output)[place])) {
            std::abort();
        }
    }
}

} // namespace
} // namespace carina::ethos_u

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace carina::ethos_u;
    const std::span input(data, size);
    if (size >= setting_bytes) {
        decode(input);
    }
    // Compressing is much the slower of the two, so only some inputs do it.
    if (size >= setting_bytes && size % 8 == 0) {
        round_trip(input.last(setting_bytes), input.first(size - setting_bytes));
    }
    return 0;
}
