#include "ethos_u55_u65/architecture/packer.hpp"

#include "ethos_u55_u65/registers.hpp"
#include "ethos_u55_u65/weights/weight_stream.hpp"

namespace carina::ethos_u {
namespace {

/// A block deeper than the channels orders them as one that just covers them.
WeightOrder order_of(const Task& task, const Block& block, int channels) {
    const Traversal traversal = task.kind == TaskKind::Depthwise   ? Traversal::Depthwise
                                : block.order == part_kernel_first ? Traversal::PartKernelFirst
                                                                   : Traversal::DepthFirst;
    return {traversal, std::min(block.depth, round_up(channels, 16)),
            size_of(task.inputs[0].type) * 8, task.kernel.dilation_y, task.kernel.dilation_x};
}

class CorePacker final : public Packer {
public:
    explicit CorePacker(const Accelerator& accelerator) : accelerator_(accelerator) {}

    [[nodiscard]] size_t cores() const override { return accelerator_.cores; }
    [[nodiscard]] WeightDensity density(const Weights& weights, bool depthwise) const override {
        return estimate_density(weights, depthwise);
    }

    [[nodiscard]] Keys keys(const Task& task, const Block& block, int channels) const override {
        const WeightOrder order = order_of(task, block, channels);
        return {order.block_depth, ((static_cast<int>(order.traversal) * 4 + order.dilation_y) * 4 +
                                    order.dilation_x) *
                                           32 +
                                       order.input_bits};
    }

    [[nodiscard]] int64_t weight_bytes(const Task& task, const Block& block,
                                       int channels) const override {
        const Arithmetic& arithmetic = arithmetic_of(task);
        const int64_t count = padded_weight_count(accelerator_, *arithmetic.weights,
                                                  order_of(task, block, channels), channels);
        return estimated_weight_bytes(arithmetic, channels, count, accelerator_.cores);
    }

    [[nodiscard]] int64_t scale_bytes(const Block& /*block*/, int channels) const override {
        int64_t bytes = 0;
        for (int core = 0; core < accelerator_.cores; ++core) {
            bytes += round_up(divide_up(channels - core, accelerator_.cores) * scale_record_bytes,
                              stream_alignment);
        }
        return bytes;
    }

    [[nodiscard]] Streams weight_streams(const Task& task, const Block& block,
                                         Range channels) const override {
        Streams streams;
        for (int core = 0; core < accelerator_.cores; ++core) {
            streams[core] = weight_stream(accelerator_, *arithmetic_of(task).weights,
                                          order_of(task, block, channels.size()), channels, core);
        }
        return streams;
    }

    [[nodiscard]] Streams scale_streams(const Task& task, const Block& /*block*/,
                                        Range channels) const override {
        Streams streams;
        for (int core = 0; core < accelerator_.cores; ++core) {
            streams[core] =
                scale_stream(accelerator_, arithmetic_of(task).channels, channels, core);
        }
        return streams;
    }

private:
    const Accelerator& accelerator_;
};

} // namespace

std::unique_ptr<Packer> packer_of(const Accelerator& accelerator) {
    return std::make_unique<CorePacker>(accelerator);
}

} // namespace carina::ethos_u
