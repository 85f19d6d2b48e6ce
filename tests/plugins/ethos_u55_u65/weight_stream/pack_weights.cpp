// Lets Python reach the weight compressor. Reads a `Request` and then int16 weights from stdin;
// writes an `Answer` and then the stream to stdout.
#include "ethos_u55_u65/weights/weight_stream.hpp"

#include <cstdio>
#include <ctime>

namespace {

struct Request {
    int32_t outputs, height, width, inputs;
    int32_t traversal, block_depth, input_bits, dilation_y, dilation_x;
    int32_t micro_depth, cores, core, first_channel;
};

struct Answer {
    double padded_count, predicted_bytes, seconds;
};

} // namespace

int main() {
    using namespace carina::ethos_u;
    Request request{};
    if (std::fread(&request, sizeof request, 1, stdin) != 1) {
        return 1;
    }
    Weights weights{request.outputs, request.height, request.width, request.inputs};
    const size_t row = static_cast<size_t>(request.height) * request.width * request.inputs;
    weights.values.resize(row * request.outputs);
    if (std::fread(weights.values.data(), sizeof(int16_t), weights.values.size(), stdin) !=
        weights.values.size()) {
        return 1;
    }
    const Accelerator accelerator{.cores = request.cores, .micro_depth = request.micro_depth};
    const WeightOrder order{static_cast<Traversal>(request.traversal), request.block_depth,
                            request.input_bits, request.dilation_y, request.dilation_x};
    const carina::Range channels{request.first_channel, request.outputs};

    const std::clock_t start = std::clock();
    const auto stream = weight_stream(accelerator, weights, order, channels, request.core);
    const auto seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

    const WeightDensity density =
        estimate_density(weights, order.traversal == Traversal::Depthwise);
    const auto padded =
        static_cast<double>(padded_weight_count(accelerator, weights, order, channels.size()));
    const auto real = static_cast<double>(row * channels.size());
    const Answer answer{
        padded, (real * density.bits_per_weight + (padded - real) * density.bits_per_padding) / 8,
        seconds};
    std::fwrite(&answer, sizeof answer, 1, stdout);
    if (!stream.empty()) {
        std::fwrite(stream.data(), 1, stream.size(), stdout);
    }
}
