// Predicts a stream's size by planning, but not writing, a small sample of it.
//
// What padding costs depends on how it alternates with real weights. So the sample is planned once
// more in the shape of the real kernel, and the extra bits are laid to the padding.
#include "ethos_u/weights/order.hpp"
#include "ethos_u/weights/section.hpp"

#include <algorithm>
#include <numeric>

namespace carina::ethos_u {
namespace {

constexpr size_t sample_weights = 8192;
constexpr size_t piece_weights = 8; ///< The stream keeps this many neighbours together.
constexpr int64_t max_shaped_weights = 16384;

/// Pieces from all over the tensor, mixing output channels as the stream does.
std::vector<int16_t> sample_of(std::span<const int16_t> values) {
    const size_t pieces = values.size() / piece_weights;
    if (pieces < 2) {
        return {values.begin(), values.end()};
    }
    size_t stride = pieces * 618'034 / 1'000'000; // The golden ratio spreads them most evenly.
    while (std::gcd(stride, pieces) != 1) {
        ++stride;
    }
    std::vector<int16_t> sample(std::min(sample_weights, pieces * piece_weights));
    size_t piece = 0;
    for (size_t at = 0; at < sample.size(); at += piece_weights) {
        std::copy_n(&values[piece * piece_weights], piece_weights, &sample[at]);
        piece = (piece + stride) % pieces;
    }
    return sample;
}

double planned_bits(std::span<const int16_t> weights) {
    return static_cast<double>(coding::plan_section(weights).bits);
}

WeightOrder least_padded_order(const Weights& weights) {
    if (weights.inputs == 1) {
        return {Traversal::Depthwise};
    }
    const auto count = [&](Traversal traversal) {
        return padded_weight_count({}, weights, {traversal}, weights.outputs);
    };
    return {count(Traversal::PartKernelFirst) <= count(Traversal::DepthFirst)
                ? Traversal::PartKernelFirst
                : Traversal::DepthFirst};
}

/// A tensor of few outputs, and perhaps fewer inputs, that pads as `weights` does. It is empty.
Weights miniature_of(const Weights& weights) {
    const int outputs = weights.inputs == 1 ? 64 : 16;
    const int inputs = weights.height * weights.width == 1 ? 256 : 32;
    return {weights.outputs < outputs ? weights.outputs : outputs, weights.height, weights.width,
            weights.inputs < inputs ? weights.inputs : inputs + weights.inputs % 32};
}

} // namespace

WeightDensity estimate_density(const Weights& weights) {
    if (weights.values.empty()) {
        return {};
    }
    const std::vector<int16_t> sample = sample_of(weights.values);
    const coding::Section section = coding::plan_section(sample);
    WeightDensity density{static_cast<double>(section.bits) / static_cast<double>(sample.size())};
    density.bits_per_padding =
        section.runs.empty() ? 1.5 : 1.0 / (1 << section.slices[0].run_shift);

    const WeightOrder order = least_padded_order(weights);
    Weights miniature = miniature_of(weights);
    const int64_t padded = padded_weight_count({}, miniature, order, miniature.outputs);
    const int64_t real =
        int64_t{miniature.outputs} * miniature.height * miniature.width * miniature.inputs;
    if (padded == real || padded > max_shaped_weights) {
        return density;
    }
    while (std::ssize(miniature.values) < real) {
        miniature.values.insert(miniature.values.end(), sample.begin(), sample.end());
    }
    miniature.values.resize(real);
    const double extra_bits =
        planned_bits(ordered_weights({}, miniature, order, {0, miniature.outputs}, 0)) -
        planned_bits(miniature.values);
    density.bits_per_padding = std::max(0.125, extra_bits / static_cast<double>(padded - real));
    return density;
}

} // namespace carina::ethos_u
