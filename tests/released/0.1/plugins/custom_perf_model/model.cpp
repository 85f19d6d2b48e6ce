// A performance model that counts blocks. Every block pays a fixed cost, fetches its own window of
// the input and computes in full, even at an edge; every block of pixels reads the weights again.
#include <carina/performance.hpp>
#include <carina/plugin.hpp>

#include <algorithm>

using namespace carina;

class Blocks : public PerformanceModel {
public:
    explicit Blocks(const Settings& settings)
        : target_(settings.target), cycles_per_block_(settings.options.number("cycles_per_block")) {
    }

    Cost cost(const Job& job) const override {
        const Shape4 out = job.output.shape;
        const Block& block = job.block;
        const double passes = 1.0 * divide_up(out.h, block.height) * divide_up(out.w, block.width);
        const double blocks = passes * divide_up(out.c, block.depth);
        const double outputs = blocks * block.height * block.width * block.depth;
        const double window = ((block.height - 1) * job.kernel.stride_y + job.kernel.span_y()) *
                              ((block.width - 1) * job.kernel.stride_x + job.kernel.span_x());
        const int depth = job.kind == TaskKind::Convolution ? job.input.shape.c : block.depth;

        Cost cost{.cycles = outputs * useful_operations(job) / out.elements() /
                            target_.chip.macs_per_cycle};
        move(cost, job.input.memory, blocks * window * depth * job.input.element_bytes,
             Cause::InputFetch);
        move(cost, job.output.memory, outputs * job.output.element_bytes, Cause::OutputWrite);
        move(cost, job.weight_memory, passes * job.weight_bytes, Cause::WeightFetch);
        cost.cycles += blocks * cycles_per_block_;
        return cost;
    }

    Cost cost(const Transfer& transfer) const override {
        Cost cost;
        move(cost, transfer.from, transfer.size_bytes, Cause::TransferWait);
        move(cost, transfer.to, transfer.size_bytes, Cause::TransferWait);
        return cost;
    }

private:
    /// Adds the bytes to their port's time. The ports work beside the arithmetic.
    void move(Cost& cost, Memory memory, double bytes, Cause cause) const {
        double& busy = cost.port_cycles[target_.memory.port_index(memory)];
        busy += bytes / (target_.chip.beat_bytes * target_.memory.port(memory).clock_scale);
        if (busy > cost.cycles) {
            cost.cycles = busy;
            cost.cause = cause;
        }
    }

    Target target_;
    double cycles_per_block_;
};

CARINA_PLUGIN("custom_perf_model", "1.0", registry) {
    registry.add<PerformanceModel, Blocks>(
        "blocks", "Counts blocks, and the bytes that each one moves.",
        {{"cycles_per_block", 32.0, "What it costs to start a block.", {}, 0, 1e6}});
}
