#include "c_memories.hpp"

#include "c_text.hpp"
#include "reporting/layers.hpp"

#include <carina/error.hpp>
#include <carina/inference.hpp>

#include <fmt/core.h>

#include <map>

namespace carina::firmware {
namespace {

std::string key_of(const MemoryRegion& region) {
    return region.use == RegionUse::Bank ? identifier("bank_" + region.name) : region.name;
}

} // namespace

Memories::Memories(const Sources& sources) : sources_(sources) {
    std::map<std::string, std::string> banks;
    for (const Model& model : sources.models) {
        const Program& program = model.compilation.program;
        require("arena", std::max<int64_t>(program.arena_bytes, 1), Memory::Arena);
        require("cache", program.cache_bytes, Memory::Cache);
        for (const auto& [number, region, size_bytes] : reporting::regions_of(model.compilation)) {
            const std::string key = key_of(*region);
            if (const std::string& first =
                    banks.try_emplace(upper_case(key), region->name).first->second;
                first != region->name) {
                throw Error(fmt::format("the banks '{}' and '{}' would have one name in C", first,
                                        region->name));
            }
            if (region->use != RegionUse::Inputs && region->use != RegionUse::Outputs) {
                require(key,
                        size_bytes +
                            (region->use == RegionUse::Resident ? resident_offset(model) : 0),
                        model.memory().memory_of(number));
            }
        }
    }
}

void Memories::require(const std::string& key, int64_t size_bytes, Memory memory) {
    auto array = std::ranges::find(arrays_, key, &Array::key);
    if (size_bytes > 0) {
        array = array == arrays_.end() ? arrays_.insert(array, {key, 0, memory}) : array;
        array->size_bytes = std::max(array->size_bytes, round_up(size_bytes, 32));
    }
}

std::string Memories::name_of(std::string_view key) const {
    return fmt::format("{}_{}", sources_.name, key);
}

int64_t Memories::resident_offset(const Model& model) const {
    int64_t offset = 0;
    for (const Model* earlier = sources_.models.data(); earlier != &model; ++earlier) {
        offset += round_up(earlier->compilation.resident_bytes(), 32);
    }
    return offset;
}

std::string Memories::start_of(const Model& model, int region) const {
    const MemoryRegion& at = model.memory().regions[region];
    const bool is_given = at.use == RegionUse::Inputs || at.use == RegionUse::Outputs;
    return is_given ? "(uint8_t*)(uintptr_t)" + at.name
                    : name_of(region == 0 ? "arena" : key_of(at));
}

std::string Memories::address_of(const Model& model, const Tensor& tensor) const {
    const auto [region, offset] =
        address_in(model.compilation.binary.calls.front(), tensor.arena_offset.value_or(0));
    return fmt::format("{} + {}", start_of(model, region), offset);
}

} // namespace carina::firmware
