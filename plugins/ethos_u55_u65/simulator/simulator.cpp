#include "ethos_u55_u65/simulator/simulator.hpp"

#include "ethos_u/instruments/store_follower.hpp"
#include "ethos_u55_u65/checker/operation_rules.hpp"
#include "ethos_u55_u65/checker/tables.hpp"
#include "ethos_u55_u65/decoder/filter.hpp"
#include "ethos_u55_u65/decoder/stream_reader.hpp"
#include "ethos_u55_u65/simulator/kernels.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

/// Runs one operation after another on a call's memory.
class Executor {
public:
    Executor(const Accelerator& accelerator, const Call& call, std::span<uint8_t> arena,
             Observations* observations)
        : accelerator_(accelerator), memory_(call, arena), filters_(accelerator),
          observations_(observations) {}

    void run(const KernelOperation& kernel) {
        OutputStage output(kernel, memory_, observe());
        const Values<int32_t> input = memory_.read(kernel.ifm);
        if (has_weights(kernel.kind)) {
            const Filter& filter = filters_.read(kernel, streams(kernel.weights));
            const std::vector<ChannelRecord> channels =
                read_channel_records(accelerator_, kernel.ofm.depth, streams(kernel.scales));
            if (observations_ != nullptr) {
                observations_->add_constants(observations_->stored.size() - 1, filter, channels);
            }
            convolve(kernel, input, filter, channels, output);
        } else if (!is_elementwise(kernel.kind)) {
            pool(kernel, input, output);
        } else if (kernel.reads_ifm2) {
            combine(kernel, input, memory_.read(kernel.ifm2), output);
        } else {
            const int32_t scalar = kernel.scalar.value_or(0) - kernel.ifm2.zero_point;
            combine(kernel, input, {.elements = {scalar}}, output);
        }
        if (destroys_tables(accelerator_, kernel)) {
            memory_.spoil_tables();
        }
    }

    void run(const DmaOperation& dma) {
        observe();
        if (dma.to_shram) {
            memory_.load_table(dma.source, table_start(accelerator_, dma.destination));
        } else {
            memory_.copy(dma.source, dma.destination);
        }
    }

    void run(const WaitOperation& /*wait*/) {}

private:
    CoreStreams streams(const std::array<Extent, 2>& extents) {
        return {memory_.bytes(extents[0]), memory_.bytes(extents[1])};
    }

    std::vector<int32_t>* observe() {
        return observations_ == nullptr ? nullptr : &observations_->stored.emplace_back();
    }

    const Accelerator& accelerator_;
    CallMemory memory_;
    FilterReader filters_;
    Observations* observations_;
};

struct Follower {
    StoreFollower stores;

    void run(const KernelOperation& kernel) {
        stores.read(kernel.ifm);
        if (kernel.reads_ifm2) {
            stores.read(kernel.ifm2);
        }
        stores.store(kernel.ofm);
    }
    void run(const DmaOperation& dma) {
        if (!dma.to_shram) {
            stores.overwrite(dma.destination);
        }
        stores.store_nothing();
    }
    void run(const WaitOperation& /*wait*/) {}
};

void check_operation(const Accelerator& accelerator, const RegionSizes& sizes,
                     const Operation& operation, Findings& findings) {
    if (const auto* kernel = std::get_if<KernelOperation>(&operation.what)) {
        check_fields(accelerator, *kernel, findings);
        check_addresses(accelerator, sizes, *kernel, KernelBytes(*kernel), findings);
        findings.refuse();
        if (std::max(kernel->ifm.elements(), kernel->ifm2.elements()) > max_input_elements) {
            throw Error(fmt::format("command at {:#x}: an input has more than the {} elements that "
                                    "can be simulated",
                                    operation.offset, max_input_elements));
        }
    } else if (const auto* dma = std::get_if<DmaOperation>(&operation.what)) {
        check_addresses(accelerator, sizes, *dma, findings);
    }
    findings.refuse();
}

/// Gives `runner` each operation once its fields and addresses are known to be legal.
template <class Runner> void run_stream(const Call& call, const Payload& payload, Runner& runner) {
    const RegionSizes sizes = region_sizes(payload.accelerator->address_bits, call);
    Findings findings;
    StreamReader reader(payload, findings);
    while (const Operation* operation = reader.next()) {
        check_operation(*payload.accelerator, sizes, *operation, findings);
        try {
            std::visit([&](const auto& what) { runner.run(what); }, operation->what);
        } catch (const Error& error) {
            throw Error(fmt::format("command at {:#x}: {}", operation->offset, error.what()));
        }
    }
    findings.refuse();
}

} // namespace

void simulate(const Call& call, std::span<uint8_t> arena, Observations* observations) {
    const Payload payload = unwrap(call.payload.span());
    Executor executor(*payload.accelerator, call, arena, observations);
    run_stream(call, payload, executor);
}

std::vector<JobStores> follow_stores(const Call& call, std::span<const int32_t> layers) {
    Follower follower{StoreFollower(layers)};
    run_stream(call, unwrap(call.payload.span()), follower);
    return std::move(follower.stores).jobs();
}

} // namespace carina::ethos_u::decoded
