#include "ethos_u55_u65/simulator/memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace carina::ethos_u::decoded {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The same on every run, but with no pattern that could pass for data.
void fill_with_junk(std::span<uint8_t> bytes, uint32_t seed) {
    for (size_t index = 0; index < bytes.size(); ++index) {
        const uint32_t mixed = (static_cast<uint32_t>(index) + seed) * 0x9E3779B1;
        bytes[index] = static_cast<uint8_t>((mixed ^ mixed >> 15) * 0x85EBCA6B >> 24);
    }
}

template <class Stored> Values<int32_t> read_as(const uint8_t* region, const FeatureMap& map) {
    Values<int32_t> values{map.width, map.depth, std::vector<int32_t>(map.elements())};
    int32_t* next = values.elements.data();
    const int zero_point = map.zero_point;
    for (int y = 0; y < map.height; ++y) {
        for (int x = 0; x < map.width; ++x) {
            for_each_run(map, y, x, [&](int64_t address, Range channels) {
                for (int index = 0; index < channels.size(); ++index) {
                    Stored stored;
                    std::memcpy(&stored, region + address + index * sizeof stored, sizeof stored);
                    next[index] = stored - zero_point;
                }
                next += channels.size();
            });
        }
    }
    return values;
}

template <class Stored>
void write_as(uint8_t* region, const FeatureMap& map, int y, int x, const int32_t* values) {
    for_each_run(map, y, x, [&](int64_t address, Range channels) {
        uint8_t* const run = region + address;
        for (int index = 0; index < channels.size(); ++index) {
            const auto stored = static_cast<Stored>(values[channels.begin + index]);
            std::memcpy(run + index * sizeof stored, &stored, sizeof stored);
        }
        if (map.bricks) {
            fill_with_junk({run + channels.size() * sizeof(Stored),
                            (brick_depth - channels.size()) * sizeof(Stored)},
                           static_cast<uint32_t>(address));
        }
    });
}

} // namespace

CallMemory::CallMemory(const Accelerator& accelerator, const Call& call, std::span<uint8_t> arena)
    : table_address_(int64_t{accelerator.table_bank()} * shram::bank_bytes),
      cache_bytes_(call.cache_bytes.value_or(0)), constants_(call.constants.span()), arena_(arena) {
    spoil_tables();
}

uint8_t* CallMemory::writable(int region) {
    if (region != region::cache) {
        return arena_.data();
    }
    if (cache_.empty()) {
        cache_.resize(cache_bytes_);
        fill_with_junk(cache_, 1);
    }
    return cache_.data();
}

const uint8_t* CallMemory::readable(int region) {
    return region == region::constants ? constants_.data() : writable(region);
}

Values<int32_t> CallMemory::read(const FeatureMap& map) {
    const uint8_t* region = readable(map.region);
    switch (map.element_bytes) {
    case 1: return map.is_signed ? read_as<int8_t>(region, map) : read_as<uint8_t>(region, map);
    case 2: return map.is_signed ? read_as<int16_t>(region, map) : read_as<uint16_t>(region, map);
    default: return read_as<int32_t>(region, map);
    }
}

void CallMemory::write(const FeatureMap& map, int y, int x, std::span<const int32_t> values) {
    uint8_t* region = writable(map.region);
    switch (map.element_bytes) {
    case 1: return write_as<uint8_t>(region, map, y, x, values.data());
    case 2: return write_as<uint16_t>(region, map, y, x, values.data());
    default: return write_as<uint32_t>(region, map, y, x, values.data());
    }
}

CoreStreams CallMemory::streams(const std::array<Extent, 2>& extents) {
    CoreStreams streams;
    for (size_t core = 0; core < extents.size(); ++core) {
        if (const Extent& extent = extents[core]; extent.length > 0) {
            streams[core] = {readable(extent.region) + extent.base,
                             static_cast<size_t>(extent.length)};
        }
    }
    return streams;
}

void CallMemory::copy(const DmaOperation& dma) {
    const Extent& to = dma.destination;
    std::copy_n(readable(dma.source.region) + dma.source.base, to.length,
                dma.to_shram ? &tables_[to.base - table_address_] : writable(to.region) + to.base);
}

void CallMemory::spoil_tables() {
    fill_with_junk(tables_, 2);
}

} // namespace carina::ethos_u::decoded
