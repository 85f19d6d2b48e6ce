// Runs a call's operations one after another, bit for bit. It refuses any operation whose result
// no reference states; races between operations are for the checker to find. A chain's operations
// also run one after another, each on whole tensors.
#include "ethos_u/instruments/curves.hpp"
#include "ethos_u/instruments/store_follower.hpp"
#include "ethos_u/instruments/window.hpp"
#include "ethos_u85/checker/handovers.hpp"
#include "ethos_u85/decoder/filter.hpp"
#include "ethos_u85/decoder/stream_reader.hpp"
#include "ethos_u85/instruments.hpp"
#include "ethos_u85/job_data.hpp"
#include "ethos_u85/simulator/kernels.hpp"
#include "ethos_u85/simulator/output_stage.hpp"

namespace carina::ethos_u85::decoded {
namespace {

/// Each result takes eight bytes here.
constexpr int64_t max_result_elements = int64_t{1} << 27;
/// A loop that never ends must not hang the simulator too.
constexpr int64_t max_branches = 1 << 20;

/// The results in the order in which the OFM stores them.
std::vector<int64_t> as_stored(const KernelOperation& kernel, const std::vector<int64_t>& results) {
    std::vector<int64_t> stored(results.size());
    auto next = results.begin();
    for (int y = 0; y < kernel.size.h; ++y) {
        for (int x = 0; x < kernel.size.w; ++x) {
            for (int c = 0; c < kernel.size.c; ++c) {
                const Box at = box_stored(kernel, {{y, y + 1}, {x, x + 1}, {c, c + 1}});
                stored[(int64_t{at.y.begin} * kernel.ofm.width + at.x.begin) * kernel.ofm.depth +
                       at.c.begin] = *next++;
            }
        }
    }
    return stored;
}

/// Calls `visit(plane, row)` for each row that a DMA moves.
template <class Visit> void for_each_row(const DmaOperation& dma, Visit visit) {
    if (int64_t{dma.planes} * dma.rows * dma.source.first.length > max_input_elements) {
        throw Error(fmt::format("the DMA moves more than the {} bytes that can be simulated",
                                max_input_elements));
    }
    for (int plane = 0; plane < dma.planes; ++plane) {
        for (int row = 0; row < dma.rows; ++row) {
            visit(plane, row);
        }
    }
}

Extent row_of(const DmaOperation::Side& side, int plane, int64_t row) {
    return {side.first.region, side.first.base + plane * side.plane_stride + row * side.row_stride,
            side.first.length};
}

/// Runs one operation after another on a call's memory.
class Executor {
public:
    Executor(const Accelerator& accelerator, const Call& call, std::span<uint8_t> arena,
             Observations* observations)
        : memory_(call, arena), filters_(accelerator), observations_(observations) {}

    void run(const KernelOperation& kernel) {
        const Values<int32_t> first = read(kernel, kernel.ifm);
        if (kernel.opcode.has_window()) {
            accumulate(kernel, first);
        } else if (kernel.opcode.is_elementwise()) {
            const Values<int32_t> second = read(kernel, kernel.ifm2);
            results_.resize(kernel.size.elements());
            combine(kernel, first, second, results_);
        } else {
            results_.resize(kernel.size.elements());
            resize(kernel, first, results_);
        }
        if (!kernel.keeps_accumulators) {
            finish_results(kernel,
                           kernel.reads_scales()
                               ? read_channel_records(kernel, memory_.bytes(kernel.scales))
                               : std::vector<ChannelRecord>(),
                           memory_, results_);
        }
        flag_ = results_.size() == 1 ? std::optional((results_[0] & 1) != 0) : std::nullopt;
        if (!kernel.ofm.is_chained()) {
            store(kernel);
        }
    }

    void run(const DmaOperation& dma) {
        observe();
        if (dma.to_tables) {
            memory_.load_table(dma.source.first, dma.destination.first.base);
            return;
        }
        for_each_row(dma, [&](int plane, int row) {
            const auto at = [&](const DmaOperation::Side& side) {
                return row_of(side, plane, side.indexed ? index_at(dma, plane, row) : row);
            };
            memory_.copy(at(dma.source), at(dma.destination));
        });
    }

    [[nodiscard]] bool takes(const BranchOperation& branch) const {
        if (branch.conditional && !flag_) {
            throw Error("the last result is not one element, so the branch is not known");
        }
        return !branch.conditional || flag_ == true;
    }

private:
    Values<int32_t> read(const KernelOperation& kernel, const Operand& operand) {
        if (operand.in_memory()) {
            return memory_.read(operand);
        }
        if (!operand.is_chained()) {
            return {.elements = {static_cast<int32_t>(kernel.scalar - operand.zero_point)}};
        }
        Values<int32_t> values{operand.width, operand.depth, std::vector<int32_t>(results_.size())};
        std::ranges::transform(results_, values.elements.begin(), [&](int64_t result) {
            return static_cast<int32_t>(low_bits(result, operand) - operand.zero_point);
        });
        return values;
    }

    void accumulate(const KernelOperation& kernel, const Values<int32_t>& input) {
        const bool compares = kernel.opcode.is(code::Pool::Max, code::Pool::Min);
        if (kernel.start == code::Start::Ifm2) {
            results_ = memory_.read_wide(kernel.ifm2).elements;
            for (const int64_t start : results_) {
                accumulated(kernel.accumulator_bits, start);
            }
        } else if (kernel.start == code::Start::Nothing) {
            results_.assign(kernel.size.elements(), compares ? no_value : 0);
        } else if (!compares && std::ranges::count(results_, no_value) > 0) {
            throw Error("a kept accumulator has no value, and the result is not known");
        }
        if (kernel.opcode.has_weights()) {
            WeightStreams streams;
            std::ranges::transform(kernel.weights, streams.begin(),
                                   [&](const Extent& stream) { return memory_.bytes(stream); });
            const Filter& filter = filters_.read(kernel, streams);
            convolve(kernel, input, filter, results_);
            if (observations_ != nullptr && observations_->constants && kernel.reads_scales() &&
                !kernel.keeps_accumulators) {
                observations_->add_constants(
                    observations_->stored.size(), // It stores later.
                    filter, read_channel_records(kernel, memory_.bytes(kernel.scales)));
            }
        } else if (kernel.opcode.command == Command::Conv) {
            multiply_matrices(kernel, input, memory_.read(kernel.ifm2), results_);
        } else if (!kernel.opcode.is(code::Pool::None)) {
            pool(kernel, input, results_);
        }
    }

    void store(const KernelOperation& kernel) {
        std::vector<int32_t>* observed = observe();
        const Operand& ofm = kernel.ofm;
        if (!ofm.in_memory()) {
            return;
        }
        if (!kernel.keeps_order()) {
            results_ = as_stored(kernel, results_);
        }
        for_each_pixel(
            {1, ofm.height, ofm.width, ofm.depth}, results_,
            [&](int y, int x, std::span<const int64_t> pixel) { memory_.write(ofm, y, x, pixel); });
        for (size_t index = 0; observed != nullptr && index < results_.size(); ++index) {
            observed->push_back(static_cast<int32_t>(results_[index]));
            if (ofm.element_bytes == 8) {
                observed->push_back(static_cast<int32_t>(results_[index] >> 32));
            }
        }
    }

    int64_t index_at(const DmaOperation& dma, int plane, int row) {
        const Extent list{dma.indices.region,
                          dma.indices.base + plane * (dma.indices.length + dma.index_skip),
                          dma.indices.length};
        const auto index = entry_at<int32_t>(memory_.bytes(list).data(), row);
        if (index < 0 || index > dma.highest_index) {
            throw Error(fmt::format("the index {} lies outside 0..{}, and the result is not known",
                                    index, dma.highest_index));
        }
        return index;
    }

    std::vector<int32_t>* observe() {
        return observations_ == nullptr ? nullptr : &observations_->stored.emplace_back();
    }

    CallMemory memory_;
    FilterReader filters_;
    Observations* observations_;
    std::vector<int64_t> results_; ///< Of the last kernel: kept accumulators, or chained values.
    std::optional<bool> flag_;
};

struct Follower {
    StoreFollower stores;

    void run(const KernelOperation& kernel) {
        for (const Operand* input : {&kernel.ifm, &kernel.ifm2}) {
            if (input->in_memory()) {
                stores.read(*input);
            }
        }
        if (kernel.ofm.in_memory()) {
            stores.store(kernel.ofm);
        } else if (kernel.keeps_accumulators) {
            stores.store_nothing();
        }
    }

    /// Which rows an index picks is not known here, so they count neither as read nor as written.
    void run(const DmaOperation& dma) {
        stores.read(dma.indices);
        for_each_row(dma, [&](int plane, int row) {
            if (!dma.source.indexed) {
                stores.read(row_of(dma.source, plane, row));
            }
            if (!dma.to_tables && !dma.destination.indexed) {
                stores.overwrite(row_of(dma.destination, plane, row));
            }
        });
        stores.store_nothing();
    }

    static bool takes(const BranchOperation& /*branch*/) { return false; }
};

void check_operation(const Accelerator& accelerator, const RegionSizes& sizes,
                     const Operation& operation, Handovers& handovers, Findings& findings) {
    if (const auto* kernel = std::get_if<KernelOperation>(&operation.what)) {
        check_fields(*kernel, findings);
        if (!handovers.in_chain()) {
            check_block(accelerator, *kernel, findings);
        }
        check_addresses(accelerator, sizes, *kernel, KernelBytes(*kernel), findings);
        findings.refuse();
        if (std::max({kernel->ifm.elements(), kernel->ifm2.elements(), kernel->size.elements()}) >
            max_result_elements) {
            throw Error(fmt::format(
                "command at {:#x}: an operand has more than the {} elements that can be simulated",
                operation.offset, max_result_elements));
        }
    } else if (const auto* dma = std::get_if<DmaOperation>(&operation.what)) {
        check_addresses(sizes, *dma, DmaBytes(*dma), findings);
    }
    handovers.issue(operation);
    findings.refuse();
}

/// Gives `runner` each operation once its fields and addresses are known to be legal.
template <class Runner> void run_stream(const Call& call, const Payload& payload, Runner& runner) {
    const RegionSizes sizes = region_sizes(address_bits, call);
    Findings findings;
    StreamReader reader(payload, findings);
    Handovers handovers(findings);
    int64_t branches = 0;
    while (const Operation* operation = reader.next()) {
        check_operation(*payload.accelerator, sizes, *operation, handovers, findings);
        try {
            if (const auto* kernel = std::get_if<KernelOperation>(&operation->what)) {
                runner.run(*kernel);
            } else if (const auto* dma = std::get_if<DmaOperation>(&operation->what)) {
                runner.run(*dma);
            } else if (const auto* branch = std::get_if<BranchOperation>(&operation->what);
                       branch != nullptr && runner.takes(*branch)) {
                reader.take(*branch);
                if (++branches > max_branches) {
                    throw Error(
                        fmt::format("the stream still runs after {} branches", max_branches));
                }
            }
        } catch (const Error& error) {
            throw Error(fmt::format("command at {:#x}: {}", operation->offset, error.what()));
        }
    }
    handovers.finish();
    findings.refuse();
}

} // namespace

void simulate(const Call& call, std::span<uint8_t> arena, Observations* observations) {
    const Payload payload = unwrap(call);
    Executor executor(*payload.accelerator, call, arena, observations);
    run_stream(call, payload, executor);
}

std::vector<JobStores> follow_stores(const Call& call, std::span<const int32_t> layers) {
    Follower follower{StoreFollower(layers)};
    run_stream(call, unwrap(call), follower);
    return std::move(follower.stores).jobs();
}

} // namespace carina::ethos_u85::decoded
