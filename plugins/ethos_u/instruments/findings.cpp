#include "ethos_u/instruments/findings.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u::decoded {

std::string_view name_of(Rule rule) {
    switch (rule) {
    case Rule::BadCommand: return "bad-command";
    case Rule::ReservedBits: return "reserved-bits";
    case Rule::UnsetRegister: return "unset-register";
    case Rule::Stop: return "stop";
    case Rule::FieldRange: return "field-range";
    case Rule::Types: return "types";
    case Rule::ZeroPoint: return "zero-point";
    case Rule::UnknownBehaviour: return "unknown-behaviour";
    case Rule::Alignment: return "alignment";
    case Rule::OutsideRegion: return "outside-region";
    case Rule::WritesConstants: return "writes-constants";
    case Rule::Overlap: return "overlap";
    case Rule::StreamLength: return "stream-length";
    case Rule::WeightStream: return "weight-stream";
    case Rule::Block: return "block";
    case Rule::ShramLayout: return "shram-layout";
    case Rule::MissingDmaWait: return "missing-dma-wait";
    case Rule::MissingKernelWait: return "missing-kernel-wait";
    case Rule::BlockDependency: return "block-dependency";
    case Rule::StaleTable: return "stale-table";
    case Rule::Chain: return "chain";
    case Rule::KeptAccumulators: return "kept-accumulators";
    case Rule::Branch: return "branch";
    case Rule::TallKernel: return "tall-kernel";
    case Rule::WindowDependency: return "window-dependency";
    case Rule::PartialOverlap: return "partial-overlap";
    case Rule::ReduceSumLayout: return "reduce-sum-layout";
    case Rule::SecondInputBuffer: return "second-input-buffer";
    case Rule::LostRegister: break;
    }
    return "lost-register";
}

void Findings::add(Rule rule, std::string message) {
    const bool doubtful = rule >= Rule::TallKernel;
    faults_ += doubtful ? 0 : 1;
    if (!full(rule)) {
        ++counts_[index_of(rule)];
        findings_.push_back({.offset = offset_,
                             .rule = std::string(name_of(rule)),
                             .message = std::move(message),
                             .doubtful = doubtful});
    }
}

void Findings::refuse(std::optional<Rule> rule) const {
    for (const Finding& finding : findings_) {
        if (!finding.doubtful && (!rule || finding.rule == name_of(*rule))) {
            throw Error(fmt::format("command at {:#x}: {}: {}", finding.offset, finding.rule,
                                    finding.message));
        }
    }
}

} // namespace carina::ethos_u::decoded
