#include "pipeline/advice.hpp"

#include "pipeline/components.hpp"
#include "pipeline/estimate.hpp"
#include "pipeline/resident.hpp"
#include "reporting/layers.hpp"
#include "reporting/text.hpp"

#include <fmt/core.h>

namespace carina {
namespace {

/// Advice is given where it would save at least this share.
constexpr double worthwhile_share = 0.25;

/// The same commands, if all constants lay in SRAM and nothing were staged.
Estimate with_everything_resident(const Compilation& compiled, const Pipeline& pipeline) {
    Target target = compiled.target;
    target.memory.resident_commands = true;
    std::vector<Trace> traces = Components(pipeline, compiled.target).traces(compiled.binary.calls);
    const auto move = [&](Memory& memory) {
        memory = memory == Memory::Constants ? target.memory.sram() : memory;
    };
    for (Trace& trace : traces) {
        for (Event& event : trace) {
            if (auto* job = std::get_if<Job>(&event.what)) {
                move(job->weight_memory);
                move(job->scale_memory);
                move(job->input.memory);
                move(job->second ? job->second->memory : job->input.memory);
            } else if (auto* transfer = std::get_if<Transfer>(&event.what)) {
                const bool stages =
                    transfer->from == Memory::Constants && transfer->to != Memory::Internal;
                transfer->size_bytes = stages ? 0 : transfer->size_bytes;
                move(transfer->from);
            }
        }
    }
    return make_estimate(pipeline.judge, target, traces, annotate(compiled.graph, compiled));
}

std::string on_residents(const Compilation& compiled, const Pipeline& pipeline) {
    const double cycles = compiled.estimate.cycles;
    const LayerEstimate total = reporting::total_of(compiled.estimate);
    double waiting = 0;
    for (const Cause cause : {Cause::WeightFetch, Cause::TransferWait, Cause::CommandFetch}) {
        waiting += total.cycles_by_cause[index_of(cause)];
    }
    if (pipeline.resident || !pipeline.runtime.shares_arena ||
        waiting < cycles * worthwhile_share || pipeline.memory.mode == MemoryMode::SramOnly) {
        return {};
    }
    const Estimate resident = with_everything_resident(compiled, pipeline);
    // Without staging the sizes change a little, so there is some room to spare.
    constexpr int64_t kibibyte = 1024, spare_parts = 50;
    const int64_t needed =
        compiled.program.constant_bytes + reporting::command_bytes(compiled.binary);
    const int64_t ample = round_up(needed + needed / spare_parts, kibibyte);
    const int64_t room =
        pipeline.sram_size_bytes
            ? std::min(ample, spare_sram_bytes(compiled, pipeline) / kibibyte * kibibyte)
            : ample;
    double saved = cycles - resident.cycles;
    if (room < needed) {
        saved = 0;
        int64_t left = room;
        for (const Tenant& tenant :
             tenants_of(compiled, cycles_by_layer(compiled, compiled.estimate),
                        cycles_by_layer(compiled, resident))) {
            const int64_t taken = std::min(left, tenant.size_bytes);
            saved += tenant.saved_cycles * static_cast<double>(taken) /
                     static_cast<double>(tenant.size_bytes);
            left -= taken;
        }
        saved = std::min(saved, cycles - resident.cycles);
    }
    return saved < cycles * worthwhile_share
               ? ""
               : fmt::format("{:.0f}% of the time waits for weights and commands: --resident {}KiB "
                             "makes it about {:.1f} times faster",
                             100 * waiting / cycles, room / kibibyte, cycles / (cycles - saved));
}

std::string on_inputs(const Compilation& compiled, const Pipeline& pipeline) {
    constexpr int64_t least_bytes = 16 << 10;
    int64_t bytes = 0;
    for (const Buffer& buffer : compiled.workload.buffers) {
        bytes += buffer.role == BufferRole::Input ? buffer.size_bytes() : 0;
    }
    const int64_t arena = compiled.sram_bytes();
    if (pipeline.memory.region_for(RegionUse::Inputs) != 0 || arena < bytes ||
        pipeline.memory.sram() != Memory::Arena || !pipeline.runtime.shares_arena ||
        !compiled.workload.fallbacks.empty() || bytes < least_bytes || 2 * bytes < arena) {
        return {};
    }
    return fmt::format("the inputs take {} of the arena's {}: with --separate-io and --emit-c, the "
                       "NPU reads them where the firmware has them",
                       reporting::bytes_text(bytes), reporting::bytes_text(arena));
}

} // namespace

std::vector<std::string> advice_for(const Compilation& compiled, const Pipeline& pipeline) {
    if (compiled.binary.calls.empty()) {
        return {};
    }
    std::vector<std::string> advice{on_residents(compiled, pipeline),
                                    on_inputs(compiled, pipeline)};
    std::erase(advice, "");
    return advice;
}

} // namespace carina
