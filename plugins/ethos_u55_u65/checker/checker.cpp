#include "ethos_u55_u65/checker/checker.hpp"

#include "ethos_u/instruments/constant_copies.hpp"
#include "ethos_u55_u65/checker/hazards.hpp"
#include "ethos_u55_u65/checker/operation_rules.hpp"
#include "ethos_u55_u65/checker/tables.hpp"
#include "ethos_u55_u65/decoder/filter.hpp"
#include "ethos_u55_u65/decoder/stream_reader.hpp"

namespace carina::ethos_u::decoded {
namespace {

class Checker {
public:
    Checker(const Accelerator& accelerator, const Call& call, bool weights, Findings& findings)
        : accelerator_(accelerator), sizes_(region_sizes(accelerator.address_bits, call)),
          findings_(findings), hazards_(accelerator, findings), tables_(findings),
          filters_(accelerator) {
        if (weights && call.arena_bytes) {
            streams_.emplace(call);
        }
    }

    void check(int64_t offset, const KernelOperation& kernel) {
        const KernelBytes bytes(kernel);
        const int64_t faults = findings_.faults();
        check_fields(accelerator_, kernel, findings_);
        check_addresses(accelerator_, sizes_, kernel, bytes, findings_);
        if (streams_ && findings_.faults() == faults) {
            check_streams(kernel);
            streams_->overwrite(bytes.ofm);
        }
        check_shram(accelerator_, kernel, findings_);
        hazards_.issue(offset, kernel, bytes);
        if (destroys_tables(accelerator_, kernel)) {
            tables_.destroy(offset);
        }
        tables_.use(kernel.table_slots());
    }

    void check(int64_t offset, const DmaOperation& dma) {
        const int64_t faults = findings_.faults();
        check_addresses(accelerator_, sizes_, dma, findings_);
        if (streams_ && findings_.faults() == faults && !dma.to_shram) {
            streams_->copy(dma.source, dma.destination);
        }
        hazards_.issue(offset, dma);
        if (dma.to_shram) {
            tables_.load(offset, table_start(accelerator_, dma.destination),
                         dma.destination.length);
        }
    }

    void check(int64_t /*offset*/, const WaitOperation& wait) { hazards_.issue(wait); }

private:
    void check_streams(const KernelOperation& kernel) {
        if (!has_weights(kernel.kind) || findings_.full(Rule::WeightStream)) {
            return;
        }
        try {
            const std::array weights{streams_->bytes_at(kernel.weights[0], "weights"),
                                     streams_->bytes_at(kernel.weights[1], "weights")};
            filters_.read(kernel, {weights[0], weights[1]});
            const std::array scales{streams_->bytes_at(kernel.scales[0], "scales"),
                                    streams_->bytes_at(kernel.scales[1], "scales")};
            read_channel_records(accelerator_, kernel.ofm.depth, {scales[0], scales[1]});
        } catch (const Error& error) {
            findings_.add(Rule::WeightStream, error.what());
        }
    }

    const Accelerator& accelerator_;
    RegionSizes sizes_;
    Findings& findings_;
    Hazards hazards_;
    LoadedTables tables_;
    FilterReader filters_;
    std::optional<ConstantCopies> streams_;
};

} // namespace

std::vector<Finding> check_call(const Call& call, bool weights) {
    const Payload payload = unwrap(call.payload.span());
    Findings findings;
    Checker checker(*payload.accelerator, call, weights, findings);
    StreamReader reader(payload, findings);
    while (const Operation* operation = reader.next()) {
        std::visit([&](const auto& what) { checker.check(operation->offset, what); },
                   operation->what);
    }
    return std::move(findings).take();
}

} // namespace carina::ethos_u::decoded
