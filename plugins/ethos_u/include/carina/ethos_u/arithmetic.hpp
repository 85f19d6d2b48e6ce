// What an Ethos-U task computes: the detail that lowering writes and the encoder reads.
#pragma once

#include <carina/workload.hpp>

namespace carina::ethos_u {

/// x * multiplier >> shift.
struct Scale {
    uint32_t multiplier = 1;
    int shift = 0; ///< 0..63.

    bool operator==(const Scale&) const = default;
};

enum class Rounding : uint8_t { Double = 0, Truncate = 1, Natural = 2 };

/// How Add and Subtract scale their operands, A and B being taken after any swap.
enum class OperandScaling : uint8_t { Both16 = 0, First32 = 1, Second32 = 2 };

enum class Curve : uint8_t { None, Tanh, Sigmoid }; ///< The built-in 16-bit functions.

/// Values in -255..255, the zero point already taken off, as [output][y][x][input].
struct Weights {
    int outputs = 1, height = 1, width = 1;
    int inputs = 1; ///< 1 for a depthwise task.
    std::vector<int16_t> values;

    bool operator==(const Weights&) const = default;
};

struct ChannelScale {
    int64_t bias = 0; ///< 40 bits.
    Scale scale;

    bool operator==(const ChannelScale&) const = default;
};

struct Arithmetic : TaskDetail {
    int input_zero_point = 0, second_zero_point = 0, output_zero_point = 0;
    /// Stored values; cut to the output type's range, or to int8's before a table of 32-bit words.
    int clamp_min = INT32_MIN, clamp_max = INT32_MAX;
    Rounding rounding = Rounding::Double;

    std::shared_ptr<const Weights> weights; ///< Convolution and Depthwise.
    std::vector<ChannelScale> channels;     ///< The same; one per output channel.
    bool wide_accumulator = false;          ///< 40 bits rather than 32.

    Scale output_scale; ///< Every other kind. MaxPool's must be 1.
    /// An AveragePool divides by the number of taps outside the padding, ties away from zero, and
    /// `output_scale` must be 1. Otherwise it scales the plain sum, and must have no padding.
    bool divides_by_count = false;

    OperandScaling operand_scaling = OperandScaling::Both16;
    Scale operand_scale;            ///< OPA_SCALE.
    uint16_t second_multiplier = 1; ///< OPB_SCALE.
    bool swapped = false;           ///< The second input (or the scalar) is operand A.
    std::optional<int> scalar;      ///< Stands for the second input; 8 and 16 bits only.

    /// 256 bytes (8 bits to 8), 1024 (int8 to a 32-bit output) or 2048 (int16, base and slope).
    Bytes table;
    Curve curve = Curve::None;

    // Set by `finish_workload`. Equal numbers mean equal contents.
    int weights_id = -1, channels_id = -1, table_id = -1;
    bool shares_weights = false;      ///< Another task has these weights with other scales.
    bool slices_share_scales = false; ///< All channels' records are equal, and sharing pays.
    double bits_per_weight = 8;       ///< Estimates of the packed size.
    double bits_per_padding = 1;

    Rounding operand_rounding = Rounding::Double; ///< Of `operand_scale`.

    /// What only one chip understands. Null on the Ethos-U55 and U65.
    std::shared_ptr<const TaskDetail> extension;

    /// A scale above 1 wraps the sum to 32 bits, as in the reference kernels. No job can do that,
    /// so lowering splits the work, and no finished task has this set.
    bool wraps = false;
};

inline const Arithmetic& arithmetic_of(const Task& task) {
    return static_cast<const Arithmetic&>(*task.detail);
}

} // namespace carina::ethos_u
