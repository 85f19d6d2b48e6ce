#include "ethos_u55_u65/checker/checker.hpp"

#include "ethos_u55_u65/checker/hazards.hpp"
#include "ethos_u55_u65/checker/operation_rules.hpp"
#include "ethos_u55_u65/checker/staged_streams.hpp"
#include "ethos_u55_u65/checker/tables.hpp"
#include "ethos_u55_u65/decoder/stream_reader.hpp"

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

class Checker {
public:
    Checker(const Accelerator& accelerator, const Call& call, bool weights, Findings& findings)
        : accelerator_(accelerator), sizes_(region_sizes(accelerator, call)), findings_(findings),
          hazards_(accelerator, findings), tables_(accelerator, findings) {
        if (weights && call.arena_bytes) {
            streams_.emplace(accelerator, call.constants.span(), findings);
        }
    }

    void check(int64_t offset, const KernelOperation& kernel) {
        const KernelBytes bytes(kernel);
        const int64_t faults = findings_.faults();
        check_fields(accelerator_, kernel, findings_);
        check_addresses(accelerator_, sizes_, kernel, bytes, findings_);
        if (streams_ && findings_.faults() == faults) {
            streams_->issue(kernel, bytes.ofm);
        }
        check_shram(accelerator_, kernel, findings_);
        hazards_.issue(offset, kernel, bytes);
        tables_.issue(offset, kernel);
    }

    void check(int64_t offset, const DmaOperation& dma) {
        const int64_t faults = findings_.faults();
        check_addresses(accelerator_, sizes_, dma, findings_);
        if (streams_ && findings_.faults() == faults) {
            streams_->issue(dma);
        }
        hazards_.issue(offset, dma);
        tables_.issue(offset, dma);
    }

    void check(int64_t /*offset*/, const WaitOperation& wait) { hazards_.issue(wait); }

private:
    const Accelerator& accelerator_;
    RegionSizes sizes_;
    Findings& findings_;
    Hazards hazards_;
    Tables tables_;
    std::optional<StagedStreams> streams_;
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
