#include "plan/spaces.hpp"

#include <carina/error.hpp>

namespace carina {
namespace {

/// A buffer that the CPU's operators touch is the runtime's, and stays in its arena.
IdVector<BufferId, uint8_t> touched_by_cpu(const Workload& workload) {
    IdVector<BufferId, uint8_t> touched(workload.buffers.size());
    for (const Task& task : workload.tasks) {
        for (const auto* views : {&task.inputs, &task.outputs}) {
            for (const View& view : *views) {
                touched[view.buffer] |= task.on_npu() ? 0 : 1;
            }
        }
    }
    return touched;
}

/// The regions of the SRAM's parts, the quickest first.
std::vector<int> banks_by_speed(const MemorySystem& memory) {
    std::vector<int> banks{0};
    for (int region = 1; region < std::ssize(memory.regions); ++region) {
        if (memory.regions[region].use == RegionUse::Bank) {
            banks.push_back(region);
        }
    }
    std::ranges::stable_sort(banks, {}, [&](int region) {
        const Port port = memory.regions[region].port.value_or(memory.ports[0]);
        return std::pair(-port.clock_scale, port.read_latency + port.write_latency);
    });
    return banks;
}

} // namespace

void Space::add(int region, int64_t size_bytes) {
    if (!regions_.empty()) {
        seams_.push_back(end_);
    }
    regions_.push_back(region);
    end_ += size_bytes;
}

RegionAddress Space::locate(int64_t offset) const {
    const auto part = std::ranges::upper_bound(seams_, offset) - seams_.begin();
    return {regions_[part], part == 0 ? offset : offset - seams_[part - 1]};
}

int64_t Space::extent(const Program& program, Memory memory) const {
    for (size_t part = seams_.size(); part > 0; --part) {
        if (const int64_t used = program.bytes_in(memory, regions_[part]); used > 0) {
            return seams_[part - 1] + used;
        }
    }
    return program.bytes_in(memory, regions_[0]);
}

Spaces::Spaces(const PlanInputs& inputs)
    : unit(std::max(inputs.target.chip.alignment_bytes, inputs.limits.cpu_alignment_bytes)),
      homes(inputs.workload.buffers.size()), budget_bytes(inputs.limits.sram_budget_bytes),
      size_bytes(inputs.limits.sram_size_bytes) {
    const MemorySystem& memory = inputs.target.memory;
    const Limits& limits = inputs.limits;
    const int state = memory.region_for(RegionUse::State);
    home_bytes[state] = limits.state_offset;
    const IdVector<BufferId, uint8_t> on_cpu = touched_by_cpu(inputs.workload);
    for (const auto& [id, use] : limits.edges) {
        if (const int region = memory.region_for(use);
            region != 0 && (on_cpu[id] == 0 || use == RegionUse::State)) {
            homes[id] = {region, home_bytes[region]};
            home_bytes[region] += round_up(inputs.workload.buffers[id].size_bytes(), unit);
        }
    }
    home_bytes[state] = std::max(home_bytes[state], limits.shared_state_bytes);

    if (const int region = memory.region_for(RegionUse::Inputs);
        !limits.keep_inputs && home_bytes[region] > 0 && std::ranges::count(on_cpu, 1) == 0) {
        reused_region = region;
        arena.add(region, home_bytes[region]);
        borrowed_bytes = memory.sram() == Memory::Arena ? home_bytes[region] : 0;
    }
    Space& sram = memory.sram() == Memory::Cache ? cache : arena;
    (memory.sram() == Memory::Cache ? arena : cache).add(0, 0);
    if (memory.region_for(RegionUse::Bank) == 0) {
        sram.add(0, 0);
    } else if (!budget_bytes && !size_bytes) {
        throw Error("memory.banks needs the size of the first SRAM too: give memory.sram_size");
    } else {
        const int64_t first_bytes = budget_bytes.value_or(size_bytes.value_or(0));
        int64_t total = 0;
        for (const int region : banks_by_speed(memory)) {
            const int64_t size = region == 0 ? first_bytes : memory.regions[region].size_bytes;
            sram.add(region, size / unit * unit);
            total += size / unit * unit;
        }
        budget_bytes = size_bytes = total;
    }
    for (std::optional<int64_t>* limit : {&budget_bytes, &size_bytes}) {
        *limit = *limit ? std::optional(**limit + borrowed_bytes) : std::nullopt;
    }
}

} // namespace carina
