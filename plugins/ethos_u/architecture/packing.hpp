// A task's constants as the NPU reads them.
#pragma once

#include "ethos_u/weights/density.hpp"

#include <carina/architecture.hpp>
#include <carina/error.hpp>
#include <carina/ethos_u/packed.hpp>

namespace carina::ethos_u {

/// How a chip lays out the weights and the scales of a job that makes some of a task's channels.
class Packer {
public:
    /// One for each core or decoder; any may be empty.
    using Streams = std::array<std::vector<uint8_t>, 4>;
    /// All else that the bytes depend on: two numbers for the weights, and one for the scales
    /// alone.
    struct Keys {
        int block_depth = 0, walk = 0, records = 0;
    };

    virtual ~Packer() = default;
    [[nodiscard]] virtual size_t cores() const = 0;
    [[nodiscard]] virtual WeightDensity density(const Weights& weights, bool depthwise) const = 0;
    [[nodiscard]] virtual Keys keys(const Task& task, const Block& block, int channels) const = 0;
    /// An estimate, which takes no compressing.
    [[nodiscard]] virtual int64_t weight_bytes(const Task& task, const Block& block,
                                               int channels) const = 0;
    [[nodiscard]] virtual int64_t scale_bytes(const Block& block, int channels) const = 0;
    [[nodiscard]] virtual Streams weight_streams(const Task& task, const Block& block,
                                                 Range channels) const = 0;
    [[nodiscard]] virtual Streams scale_streams(const Task& task, const Block& block,
                                                Range channels) const = 0;
};

/// Of compressed streams that hold `padded_count` weights in all, by the task's densities.
int64_t estimated_weight_bytes(const Arithmetic& arithmetic, int channels, int64_t padded_count,
                               int streams);

std::vector<ConstantNeed> constants_of(const Packer& packer, const Workload& workload,
                                       const Task& task, const Block& block, Range channels);
Packed pack_constant(const Packer& packer, const Workload& workload, const Task& task,
                     const Block& block, Range channels, ConstantRole role);

} // namespace carina::ethos_u
