#include "ethos_u/lowering/recipes/wrapping.hpp"

#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {

void emit_wrapping(Builder& builder, TaskKind kind, const Kernel& kernel, const View& input,
                   const View& output, Arithmetic arithmetic) {
    constexpr int fraction_bits = 31;
    if (builder.options().edition < 3) {
        refuse_wrap("its output has a tiny scale");
    }
    Arithmetic last;
    last.output_zero_point = std::exchange(arithmetic.output_zero_point, 0);
    last.clamp_min = std::exchange(arithmetic.clamp_min, INT32_MIN);
    last.clamp_max = std::exchange(arithmetic.clamp_max, INT32_MAX);
    last.output_scale = {1, fraction_bits};
    arithmetic.wraps = false;
    if (kind == TaskKind::AveragePool) { // A pool cannot write words.
        kind = TaskKind::Depthwise;
        const int depth = output.shape.c;
        arithmetic.weights = std::make_shared<Weights>(Weights{
            depth, kernel.height, kernel.width, 1,
            std::vector<int16_t>(static_cast<size_t>(depth) * kernel.height * kernel.width, 1)});
        arithmetic.channels.assign(depth, {0, std::exchange(arithmetic.output_scale, {})});
    }
    std::vector<int64_t> powers, multipliers;
    const auto take = [&](Scale& scale) {
        // A scale below one half is applied at once, and its result then doubled and halved.
        const bool grows = scale.shift <= fraction_bits;
        powers.push_back(int64_t{1} << (grows ? fraction_bits - scale.shift : 1));
        multipliers.push_back(grows ? std::exchange(scale, {}).multiplier : 1 << 30);
    };
    for (ChannelScale& channel : arithmetic.channels) {
        take(channel.scale);
    }
    if (arithmetic.channels.empty()) {
        take(arithmetic.output_scale);
    }
    const View sums = builder.temporary(DataType::Int32, output.shape);
    emit_window(builder, kind, kernel, input, sums, std::move(arithmetic));
    const auto by_channel = [&](const std::vector<int64_t>& values) {
        return builder.constant(DataType::Int32, {.c = static_cast<int>(values.size())}, values);
    };
    const View wrapped = Words(builder).wrapping_multiply(sums, by_channel(powers));
    emit_binary(builder, TaskKind::Multiply, wrapped, by_channel(multipliers), output, last);
}

} // namespace carina::ethos_u
