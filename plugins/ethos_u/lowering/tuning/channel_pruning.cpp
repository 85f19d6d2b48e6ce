// Training leaves many networks with dead channels: ones that hold the same value for any input, or
// that no later weight looks at. Such a channel is taken out of the convolution that makes it, and
// out of the depthwise layers and pools that pass it on. What it added to later sums joins their
// biases, so every result stays the same.
#include "ethos_u/lowering/numbers/channel_ranges.hpp"
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <numeric>

namespace carina::ethos_u {
namespace {

/// The tasks that see one set of channels, by position.
struct Bundle {
    std::vector<size_t> makers;  ///< A convolution, then those that take each channel on its own.
    std::vector<size_t> readers; ///< Convolutions.
};

bool is_plain(const SketchTask& task) {
    const Arithmetic& arithmetic = task.arithmetic;
    const bool pools = task.kind == TaskKind::MaxPool || task.kind == TaskKind::AveragePool;
    return (has_weights(task.kind) || pools) && !arithmetic.extension &&
           arithmetic.curve == Curve::None && is_8_bit(task.input().type) &&
           is_8_bit(task.output().type);
}

class Pruner {
public:
    explicit Pruner(Sketch& sketch)
        : sketch_(sketch), uses_(uses_of(sketch)), ranges_(sketch.buffers.size()) {}

    /// Last first, since a channel may be read only by channels that are dead themselves.
    void run() {
        std::vector<Bundle> bundles;
        for (size_t i = 0; i < sketch_.tasks.size(); ++i) {
            if (std::optional<Bundle> bundle = bundle_from(i)) {
                std::ranges::for_each(bundle->makers, [&](size_t maker) { find_ranges(maker); });
                bundles.push_back(std::move(*bundle));
            }
        }
        std::for_each(bundles.rbegin(), bundles.rend(), [&](const Bundle& each) { prune(each); });
    }

private:
    /// Whether the task alone makes a buffer, of which others see only whole pixels.
    [[nodiscard]] bool makes_pixels(const SketchTask& task) const {
        const View& output = task.output();
        const Buffer& buffer = sketch_.buffers[output.buffer];
        const int depth = output.shape.c;
        const auto sees_pixels = [&](size_t reader) {
            const View& view = sketch_.tasks[reader].input();
            return is_plain(sketch_.tasks[reader]) && view.type == output.type &&
                   view.shape.c == depth &&
                   std::gcd(std::gcd(view.offset, view.stride_n),
                            std::gcd(view.stride_y, view.stride_x)) %
                           depth ==
                       0;
        };
        return is_private(buffer) && uses_[output.buffer].writers.size() == 1 &&
               output == dense_view(output.buffer, output.type, output.shape) &&
               output.shape.elements() == buffer.size_bytes() &&
               std::ranges::all_of(uses_[output.buffer].readers, sees_pixels);
    }

    [[nodiscard]] std::optional<Bundle> bundle_from(size_t first) const {
        if (sketch_.tasks[first].kind != TaskKind::Convolution || !is_plain(sketch_.tasks[first])) {
            return std::nullopt;
        }
        Bundle bundle{{first}};
        for (size_t i = 0; i < bundle.makers.size(); ++i) {
            const SketchTask& maker = sketch_.tasks[bundle.makers[i]];
            if (!makes_pixels(maker)) {
                return std::nullopt;
            }
            for (const size_t reader : uses_[maker.output().buffer].readers) {
                const bool mixes = sketch_.tasks[reader].kind == TaskKind::Convolution;
                (mixes ? bundle.readers : bundle.makers).push_back(reader);
            }
        }
        return bundle;
    }

    void find_ranges(size_t maker) {
        const SketchTask& task = sketch_.tasks[maker];
        ChannelRanges input = ranges_[task.input().buffer];
        input.resize(static_cast<size_t>(task.input().shape.c), bounds_of(task.input().type));
        ranges_[task.output().buffer] =
            has_weights(task.kind) ? ranges_after(task, input)
                                   : ChannelRanges(input.size(), bounds_of(task.output().type));
    }

    /// For each input channel, its fixed value less the zero point, if biases can stand for it.
    [[nodiscard]] std::vector<std::optional<int>> fixed_inputs(const SketchTask& reader) const {
        // A bias has 32 bits on some chips.
        const auto is_large = [](const ChannelScale& c) { return std::abs(c.bias) >= 1 << 30; };
        const Weights& weights = *reader.arithmetic.weights;
        const bool may_add = !reads_padding(reader) &&
                             std::ssize(weights.values) / weights.outputs < 1 << 14 &&
                             std::ranges::none_of(reader.arithmetic.channels, is_large);
        std::vector<std::optional<int>> values;
        for (const Bounds range : ranges_[reader.input().buffer]) {
            const int value = range.min - reader.arithmetic.input_zero_point;
            values.push_back(range.min == range.max && (value == 0 || may_add)
                                 ? std::optional(value)
                                 : std::nullopt);
        }
        return values;
    }

    [[nodiscard]] std::vector<bool> live_channels(const Bundle& bundle, size_t depth) const {
        std::vector<bool> live(depth);
        for (const size_t reader : bundle.readers) {
            const auto fixed = fixed_inputs(sketch_.tasks[reader]);
            const std::vector<int16_t>& values = sketch_.tasks[reader].arithmetic.weights->values;
            for (size_t channel = 0; channel < depth; ++channel) {
                for (size_t i = channel; i < values.size() && !live[channel] && !fixed[channel];
                     i += depth) {
                    live[channel] = values[i] != 0;
                }
            }
        }
        return live;
    }

    void prune(const Bundle& bundle) {
        const Shape4 shape = sketch_.tasks[bundle.makers[0]].output().shape;
        std::vector<bool> live = live_channels(bundle, static_cast<size_t>(shape.c));
        // A map keeps whole micro-blocks, since a part of one takes as long.
        const int unit = shape.elements() > shape.c ? sketch_.dialect->output_lanes : 1;
        const int count = static_cast<int>(std::ranges::count(live, true));
        const int kept = round_up(std::max(count, 1), unit);
        if (kept >= shape.c) {
            return;
        }
        for (int spare = count; spare < kept; ++spare) {
            *std::find(live.begin(), live.end(), false) = true;
        }
        for (const size_t reader : bundle.readers) {
            drop_inputs(sketch_.tasks[reader], live, kept);
        }
        for (const size_t maker : bundle.makers) {
            drop_outputs(sketch_.tasks[maker], live, kept);
        }
    }

    void drop_inputs(SketchTask& reader, const std::vector<bool>& live, int kept) const {
        const auto fixed = fixed_inputs(reader);
        Arithmetic& arithmetic = reader.arithmetic;
        const Weights& old = *arithmetic.weights;
        Weights weights{old.outputs, old.height, old.width, kept};
        const int16_t* weight = old.values.data();
        for (ChannelScale& output : arithmetic.channels) {
            for (int tap = 0; tap < old.height * old.width; ++tap) {
                for (size_t channel = 0; channel < live.size(); ++channel, ++weight) {
                    if (live[channel]) {
                        weights.values.push_back(*weight);
                    } else {
                        output.bias += int64_t{*weight} * fixed[channel].value_or(0);
                    }
                }
            }
        }
        arithmetic.weights = std::make_shared<const Weights>(std::move(weights));
        narrow(reader.input(), kept);
    }

    void drop_outputs(SketchTask& maker, const std::vector<bool>& live, int kept) {
        if (has_weights(maker.kind)) {
            Arithmetic& arithmetic = maker.arithmetic;
            const Weights& old = *arithmetic.weights;
            const size_t size = old.values.size() / live.size();
            Weights weights{kept, old.height, old.width, old.inputs};
            std::vector<ChannelScale> channels;
            for (size_t channel = 0; channel < live.size(); ++channel) {
                if (const int16_t* first = &old.values[channel * size]; live[channel]) {
                    weights.values.insert(weights.values.end(), first, first + size);
                    channels.push_back(arithmetic.channels[channel]);
                }
            }
            arithmetic.weights = std::make_shared<const Weights>(std::move(weights));
            arithmetic.channels = std::move(channels);
        }
        if (maker.kind != TaskKind::Convolution) {
            narrow(maker.input(), kept);
        }
        narrow(maker.output(), kept);
        sketch_.buffers[maker.output().buffer].shape = maker.output().shape;
    }

    static void narrow(View& view, int kept) {
        for (int64_t* bytes : {&view.offset, &view.stride_n, &view.stride_y, &view.stride_x}) {
            *bytes = *bytes / view.shape.c * kept;
        }
        view.shape.c = kept;
    }

    Sketch& sketch_;
    IdVector<BufferId, Uses> uses_;
    IdVector<BufferId, ChannelRanges> ranges_; ///< Empty where nothing is known.
};

} // namespace

void prune_channels(Sketch& sketch) {
    if (sketch.options.edition >= 4) {
        Pruner(sketch).run();
    }
}

} // namespace carina::ethos_u
