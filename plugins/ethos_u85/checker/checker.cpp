// The stream checker: what running the commands one after another cannot show. It reads a stream
// from its start to its end, and takes no branch.
#include "ethos_u/instruments/constant_copies.hpp"
#include "ethos_u/instruments/table_slots.hpp"
#include "ethos_u85/checker/handovers.hpp"
#include "ethos_u85/checker/hazards.hpp"
#include "ethos_u85/decoder/filter.hpp"
#include "ethos_u85/decoder/stream_reader.hpp"
#include "ethos_u85/instruments.hpp"

namespace carina::ethos_u85::decoded {
namespace {

class Checker {
public:
    Checker(const Accelerator& accelerator, const Call& call, bool weights, Findings& findings)
        : accelerator_(accelerator), sizes_(region_sizes(address_bits, call)), findings_(findings),
          hazards_(accelerator, findings), handovers_(findings), tables_(findings),
          filters_(accelerator) {
        if (weights && call.arena_bytes) {
            streams_.emplace(call);
        }
    }

    void check(StreamReader& reader) {
        while (const Operation* operation = reader.next()) {
            std::visit([&](const auto& what) { check(operation->offset, what); }, operation->what);
            handovers_.issue(*operation);
        }
        handovers_.finish();
    }

private:
    void check(int64_t offset, const KernelOperation& kernel) {
        const KernelBytes bytes(kernel);
        const int64_t faults = findings_.faults();
        check_fields(kernel, findings_);
        if (!handovers_.in_chain()) {
            check_block(accelerator_, kernel, findings_);
        }
        check_addresses(accelerator_, sizes_, kernel, bytes, findings_);
        if (streams_ && findings_.faults() == faults) {
            check_streams(kernel, *streams_);
            streams_->overwrite(bytes.ofm);
        }
        hazards_.issue(offset, kernel, bytes);
        tables_.use(kernel.keeps_accumulators ? Range{} : kernel.table_slots());
    }

    void check(int64_t offset, const DmaOperation& dma) {
        const DmaBytes bytes(dma);
        const int64_t faults = findings_.faults();
        check_addresses(sizes_, dma, bytes, findings_);
        if (dma.to_tables) {
            tables_.load(offset, dma.destination.first.base, dma.destination.first.length);
        } else if (streams_ && findings_.faults() == faults) {
            dma.is_plain() ? streams_->copy(dma.source.first, dma.destination.first)
                           : streams_->overwrite(bytes.destination);
        }
        hazards_.issue(offset, bytes);
    }

    void check(int64_t /*offset*/, const WaitOperation& wait) { hazards_.issue(wait); }
    void check(int64_t /*offset*/, const BranchOperation& branch) { hazards_.issue(branch); }

    void check_streams(const KernelOperation& kernel, ConstantCopies& copies) {
        if (findings_.full(Rule::WeightStream)) {
            return;
        }
        try {
            if (kernel.opcode.has_weights()) {
                std::array<std::vector<uint8_t>, 4> bytes;
                std::ranges::transform(kernel.weights, bytes.begin(), [&](const Extent& stream) {
                    return copies.bytes_at(stream, "weights");
                });
                filters_.read(kernel, {bytes[0], bytes[1], bytes[2], bytes[3]});
            }
            if (kernel.reads_scales()) {
                read_channel_records(kernel, copies.bytes_at(kernel.scales, "scales"));
            }
        } catch (const Error& error) {
            findings_.add(Rule::WeightStream, error.what());
        }
    }

    const Accelerator& accelerator_;
    RegionSizes sizes_;
    Findings& findings_;
    Hazards hazards_;
    Handovers handovers_;
    LoadedTables tables_;
    FilterReader filters_;
    std::optional<ConstantCopies> streams_;
};

} // namespace

std::vector<Finding> check_call(const Call& call, bool weights) {
    const Payload payload = unwrap(call);
    Findings findings;
    StreamReader reader(payload, findings);
    Checker(*payload.accelerator, call, weights, findings).check(reader);
    return std::move(findings).take();
}

} // namespace carina::ethos_u85::decoded
