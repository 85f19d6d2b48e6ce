#include "ethos_u/instruments/memory.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace carina::ethos_u::decoded {
namespace {

static_assert(std::endian::native == std::endian::little);

std::span<uint8_t> part_of(std::span<uint8_t> arena, int64_t offset, int64_t size_bytes) {
    if (offset < 0 || offset + size_bytes > std::ssize(arena)) {
        throw Error(fmt::format("the arena has {} bytes, but the NPU's operator uses {}..{}",
                                arena.size(), offset, offset + size_bytes));
    }
    return arena.subspan(offset, size_bytes);
}

/// The same on every run, but with no pattern that could pass for data.
void fill_with_junk(std::span<uint8_t> bytes, uint32_t seed) {
    for (size_t index = 0; index < bytes.size(); ++index) {
        const uint32_t mixed = (static_cast<uint32_t>(index) + seed) * 0x9E3779B1;
        bytes[index] = static_cast<uint8_t>((mixed ^ mixed >> 15) * 0x85EBCA6B >> 24);
    }
}

template <class Stored, class Value = int32_t>
Values<Value> read_as(const uint8_t* region, const FeatureMap& map) {
    if (map.elements() > max_input_elements) {
        throw Error(fmt::format("an input has more than the {} elements that can be simulated",
                                max_input_elements));
    }
    Values<Value> values{map.width, map.depth, std::vector<Value>(map.elements())};
    Value* next = values.elements.data();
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

template <class Stored, class Value>
void write_as(uint8_t* region, const FeatureMap& map, int y, int x, const Value* values) {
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

template <class Value>
void write_pixel(uint8_t* region, const FeatureMap& map, int y, int x, const Value* values) {
    switch (map.element_bytes) {
    case 1: return write_as<uint8_t>(region, map, y, x, values);
    case 2: return write_as<uint16_t>(region, map, y, x, values);
    case 4: return write_as<uint32_t>(region, map, y, x, values);
    default: return write_as<uint64_t>(region, map, y, x, values);
    }
}

} // namespace

CallMemory::CallMemory(const Call& call, std::span<uint8_t> arena)
    : cache_bytes_(call.cache_bytes.value_or(0)) {
    if (!call.arena_bytes) {
        throw Error("a bare payload has no constants and no memory plan, so it cannot be run; "
                    "give the compiled model");
    }
    constants_[region::constants] = call.constants.data();
    parts_[region::arena] = part_of(arena, call.arena_offset, *call.arena_bytes).data();
    for (int region = region::cache + 1; region < region::count; ++region) {
        if (const CallRegion& given = call.regions[region::to_host(region)];
            given.constants.empty()) {
            parts_[region] = part_of(arena, given.arena_offset, given.size_bytes).data();
        } else {
            constants_[region] = given.constants.data();
        }
    }
    spoil_tables();
}

uint8_t* CallMemory::writable(int region) {
    if (region != region::cache) {
        return parts_[region];
    }
    if (cache_.empty()) {
        cache_.resize(cache_bytes_);
        fill_with_junk(cache_, 1);
    }
    return cache_.data();
}

const uint8_t* CallMemory::readable(int region) {
    return constants_[region] != nullptr ? constants_[region] : writable(region);
}

Values<int32_t> CallMemory::read(const FeatureMap& map) {
    const uint8_t* region = readable(map.region);
    switch (map.element_bytes) {
    case 1: return map.is_signed ? read_as<int8_t>(region, map) : read_as<uint8_t>(region, map);
    case 2: return map.is_signed ? read_as<int16_t>(region, map) : read_as<uint16_t>(region, map);
    default: return read_as<int32_t>(region, map);
    }
}

Values<int64_t> CallMemory::read_wide(const FeatureMap& map) {
    if (map.element_bytes == 8) {
        return read_as<int64_t, int64_t>(readable(map.region), map);
    }
    const Values<int32_t> narrow = read(map);
    return {narrow.width, narrow.depth, {narrow.elements.begin(), narrow.elements.end()}};
}

void CallMemory::write(const FeatureMap& map, int y, int x, std::span<const int32_t> values) {
    write_pixel(writable(map.region), map, y, x, values.data());
}

void CallMemory::write(const FeatureMap& map, int y, int x, std::span<const int64_t> values) {
    write_pixel(writable(map.region), map, y, x, values.data());
}

std::span<const uint8_t> CallMemory::bytes(const Extent& extent) {
    if (extent.length == 0) {
        return {};
    }
    return {readable(extent.region) + extent.base, static_cast<size_t>(extent.length)};
}

void CallMemory::copy(const Extent& from, const Extent& to) {
    std::ranges::copy(bytes(from), writable(to.region) + to.base);
}

void CallMemory::load_table(const Extent& from, int64_t start) {
    std::ranges::copy(bytes(from), &tables_[start]);
}

void CallMemory::spoil_tables() {
    fill_with_junk(tables_, 2);
}

} // namespace carina::ethos_u::decoded
