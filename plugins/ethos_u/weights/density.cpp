// Predicts a stream's size by planning, but not writing, a small sample of it.
//
// What padding costs depends on how it alternates with real weights. So the sample is planned once
// more in the shape of the real kernel, and the extra bits are laid to the padding.
#include "ethos_u/weights/density.hpp"
#include "ethos_u/weights/section.hpp"

#include <algorithm>
#include <numeric>

namespace carina::ethos_u {
namespace {

constexpr size_t sample_weights = 8192;
constexpr size_t piece_weights = 8; ///< The stream keeps this many neighbours together.
constexpr size_t tile_height = 8, tile_width = 16;

/// Tiles from all over the tensor, each laid out as in a stream: a piece of each of some outputs,
/// then their next pieces. That keeps the stretches of zeros that pruning leaves.
std::vector<int16_t> sample_of(const Weights& weights) {
    const size_t row = weights.values.size() / weights.outputs;
    const size_t width = std::min(row, tile_width);
    const size_t height = std::min<size_t>(weights.outputs, tile_height);
    const size_t across = row / width;
    const size_t tiles = across * (weights.outputs / height);
    size_t stride = tiles * 618'034 / 1'000'000; // The golden ratio spreads them most evenly.
    while (std::gcd(stride, tiles) != 1) {
        ++stride;
    }
    std::vector<int16_t> sample;
    sample.reserve(sample_weights + width * height);
    for (size_t taken = 0; taken < tiles && sample.size() < sample_weights; ++taken) {
        const size_t tile = taken * stride % tiles;
        const int16_t* corner =
            &weights.values[tile / across * height * row + tile % across * width];
        for (size_t left = 0; left < width; left += piece_weights) {
            for (size_t output = 0; output < height; ++output) {
                const int16_t* piece = corner + output * row + left;
                sample.insert(sample.end(), piece, piece + std::min(piece_weights, width - left));
            }
        }
    }
    return sample;
}

double planned_bits(std::span<const int16_t> weights) {
    return static_cast<double>(coding::plan_section(weights).bits);
}

/// A small tensor that pads much as `weights` does. It is empty.
Weights miniature_of(const Weights& weights, bool depthwise) {
    const auto shorten = [](int size, int most, int period) {
        return size < most ? size : most + size % period;
    };
    const int inputs = weights.height * weights.width == 1 ? 256 : 32;
    return {std::min(weights.outputs, depthwise ? 64 : 16), shorten(weights.height, 8, 8),
            shorten(weights.width, 8, 8), shorten(weights.inputs, inputs, 32)};
}

} // namespace

WeightDensity estimate_density(const Weights& weights, bool depthwise, const TypicalOrder& order) {
    if (weights.values.empty()) {
        return {};
    }
    const std::vector<int16_t> sample = sample_of(weights);
    const coding::Section section = coding::plan_section(sample);
    WeightDensity density{static_cast<double>(section.bits) / static_cast<double>(sample.size())};
    density.bits_per_padding =
        section.runs.empty() ? 1.5 : 1.0 / (1 << section.slices[0].run_shift);

    Weights miniature = miniature_of(weights, depthwise);
    const int64_t padded = order.count(miniature);
    const int64_t real =
        int64_t{miniature.outputs} * miniature.height * miniature.width * miniature.inputs;
    if (padded == real || padded > static_cast<int64_t>(coding::max_section_weights)) {
        return density;
    }
    while (std::ssize(miniature.values) < real) {
        miniature.values.insert(miniature.values.end(), sample.begin(), sample.end());
    }
    miniature.values.resize(real);
    const double extra_bits =
        planned_bits(order.arrange(miniature)) - planned_bits(miniature.values);
    density.bits_per_padding = std::max(0.125, extra_bits / static_cast<double>(padded - real));
    return density;
}

} // namespace carina::ethos_u
