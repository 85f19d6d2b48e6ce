#include "pipeline/several.hpp"

#include "pipeline/board.hpp"
#include "pipeline/resident.hpp"
#include "pipeline/stages.hpp"
#include "reporting/layers.hpp"

#include <fmt/core.h>

namespace carina {
namespace {

template <class Work> auto for_model(const Member& member, Work work) {
    try {
        return work();
    } catch (const BudgetError& error) {
        throw BudgetError(fmt::format("{}: {}", member.model.name, error.what()),
                          error.needed_bytes);
    }
}

/// What the driver is built with, or finds in the chip, by the name that users know.
std::vector<std::pair<std::string, std::string>> driver_settings(const Compilation& compiled) {
    const MemorySystem& memory = compiled.target.memory;
    const auto port = [&](Memory where) {
        return fmt::format("port {}", memory.port_index(where));
    };
    std::vector<std::pair<std::string, std::string>> settings{
        {"the accelerator", compiled.target.chip.name},
        {"the memory mode", std::string(name_of(memory.mode))},
        {"the commands", port(memory.command_memory())}};
    for (int region = 1; region < std::ssize(memory.regions); ++region) {
        const MemoryRegion& at = memory.regions[region];
        settings.emplace_back(fmt::format("further base address {}", region),
                              at.use == RegionUse::None ? "" : at.name);
    }
    return settings;
}

void check_agreement(const std::vector<Compilation>& all) {
    for (size_t later = 1; later < all.size(); ++later) {
        for (size_t earlier = 0; earlier < later; ++earlier) {
            const auto a = driver_settings(all[earlier]), b = driver_settings(all[later]);
            for (size_t i = 0; i < a.size(); ++i) {
                if (a[i] != b[i] && !a[i].second.empty() && !b[i].second.empty()) {
                    throw Error(fmt::format("one driver cannot serve both models: for {}, '{}' "
                                            "needs {} and '{}' needs {}",
                                            a[i].first, all[earlier].model_name, a[i].second,
                                            all[later].model_name, b[i].second));
                }
            }
        }
    }
}

int64_t state_bytes(const Compilation& compiled) {
    const int unit = std::max(compiled.target.chip.alignment_bytes, compiled.cpu_alignment_bytes);
    int64_t bytes = 0;
    for (const Buffer& buffer : compiled.workload.buffers) {
        const bool is_state = buffer.role == BufferRole::State && buffer.tensor &&
                              compiled.graph.tensors[*buffer.tensor].variable;
        bytes += is_state ? round_up(buffer.size_bytes(), unit) : 0;
    }
    return bytes;
}

/// Models that ask for the same room share it, each in proportion to its constants.
void share_resident_room(std::vector<Member>& members, const std::vector<Compilation>& alone,
                         int64_t state) {
    const auto size_of = [&](size_t i) {
        return alone[i].program.constant_bytes + reporting::command_bytes(alone[i].binary);
    };
    std::vector<std::optional<Residency>> asked;
    int64_t spare = INT64_MAX;
    for (size_t i = 0; i < members.size(); ++i) {
        asked.push_back(members[i].pipeline.resident);
        spare = std::min(spare, spare_sram_bytes(alone[i], members[i].pipeline) - state +
                                    state_bytes(alone[i]));
    }
    for (size_t i = 0; i < members.size(); ++i) {
        std::optional<Residency>& own = members[i].pipeline.resident;
        if (!own) {
            continue;
        }
        double total = 0;
        for (size_t k = 0; k < members.size(); ++k) {
            const std::optional<Residency>& other = asked[k];
            total +=
                other && other->size_bytes == own->size_bytes ? static_cast<double>(size_of(k)) : 0;
        }
        const auto room =
            static_cast<double>(own->size_bytes.value_or(std::max<int64_t>(spare, 0)));
        constexpr int64_t cache_line_bytes = 32; // Each model's part starts on one.
        const auto share =
            static_cast<int64_t>(room * static_cast<double>(size_of(i)) / std::max(total, 1.0));
        own->size_bytes = share / cache_line_bytes * cache_line_bytes;
    }
}

} // namespace

std::vector<Compilation> compile_together(std::vector<Member> members,
                                          const CompileOptions& options) {
    std::vector<Compilation> all;
    std::vector<int64_t> state_offsets{0};
    for (const Member& member : members) {
        all.push_back(
            for_model(member, [&] { return run_stages(member.model, member.pipeline, {}); }));
        if (all.back().binary.calls.empty()) {
            throw Error(fmt::format("nothing in '{}' runs on the NPU, so its runtime plans its "
                                    "memory, and it cannot share a planned arena",
                                    member.model.name));
        }
        state_offsets.push_back(state_offsets.back() + state_bytes(all.back()));
    }
    check_agreement(all);
    const int64_t state = state_offsets.back();
    share_resident_room(members, all, state);
    for (Member& member : members) {
        Pipeline& pipeline = member.pipeline;
        if (state > 0 && pipeline.memory.region_for(RegionUse::State) == 0) {
            add_region(pipeline.memory, {RegionUse::State});
            for (std::optional<int64_t>* limit :
                 {&pipeline.sram_budget_bytes, &pipeline.sram_size_bytes}) {
                if (*limit && pipeline.memory.sram() == Memory::Arena) {
                    *limit = std::max<int64_t>(**limit - state, 0);
                }
            }
        }
    }
    const auto compile_member = [&](size_t i) {
        CompileOptions own = options;
        own.share = {state_offsets[i], state};
        all[i] = for_model(members[i],
                           [&] { return compile(members[i].model, members[i].pipeline, own); });
    };
    for (size_t i = 0; i < members.size(); ++i) {
        compile_member(i);
    }
    // The driver fetches every model's commands through one port.
    const auto in_sram = [](const Compilation& each) {
        return each.target.memory.resident_commands;
    };
    for (size_t i = 0; i < members.size() && !std::ranges::all_of(all, in_sram); ++i) {
        if (std::optional<Residency>& resident = members[i].pipeline.resident;
            in_sram(all[i]) && resident && !resident->commands) {
            resident->commands = false;
            compile_member(i);
        }
    }
    check_agreement(all);
    return all;
}

} // namespace carina
