#include "firmware.hpp"

#include "c_text.hpp"
#include "ethos_u/command_format.hpp"

#include <fmt/core.h>

#include <cmath>

namespace carina::firmware {

std::string Sources::banner() const {
    const Compilation& first = models.front().compilation;
    std::string names;
    for (const Model& model : models) {
        names += string_literal(model.compilation.model_name) + ", ";
    }
    return fmt::format("// Made by Carina {} from {}for {} ({}, {}). Do not edit.\n",
                       CARINA_VERSION, names, string_literal(first.board), first.target.chip.name,
                       name_of(first.target.memory.mode));
}

OutputFile Sources::file(std::string_view suffix, const std::string& text) const {
    return {fmt::format("{}{}", name, suffix), Bytes({text.begin(), text.end()})};
}

int Sources::alignment() const {
    int bytes = 32;
    for (const Model& model : models) {
        bytes = std::max(bytes, model.compilation.cpu_alignment_bytes);
    }
    return bytes;
}

std::pair<float, int32_t> scaling_of(const Tensor& tensor) {
    const Quantisation& given = tensor.quantisation;
    const bool single = given.scales.size() == 1 && std::isfinite(given.scales[0]);
    return single ? std::pair(given.scales[0], static_cast<int32_t>(given.zero_points[0]))
                  : std::pair(0.0F, 0);
}

std::vector<ResidentPart> resident_parts(const Compilation& compilation) {
    const MemorySystem& memory = compilation.target.memory;
    const std::vector<Call>& calls = compilation.binary.calls;
    std::vector<ResidentPart> parts;
    int64_t end = 0;
    const auto add = [&](const Bytes& bytes, int base_address) {
        if (!bytes.empty()) {
            parts.push_back({bytes, end, base_address});
            end += round_up(static_cast<int64_t>(bytes.size()), ethos_u::payload::alignment);
        }
    };
    if (const int region = memory.region_for(RegionUse::Resident); region != 0 && !calls.empty()) {
        add(calls.front().regions[region].constants, ethos_u::region::of_host(region));
    }
    for (const Call& call : memory.resident_commands ? std::span(calls) : std::span<const Call>()) {
        add(call.payload, -1);
    }
    return parts;
}

} // namespace carina::firmware
