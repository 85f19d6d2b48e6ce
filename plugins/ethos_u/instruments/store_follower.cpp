#include "ethos_u/instruments/store_follower.hpp"

#include "ethos_u/instruments/memory.hpp"

namespace carina::ethos_u::decoded {

int32_t StoreFollower::layer_of(size_t job) const {
    return job < layers_.size() ? layers_[job] : -1;
}

std::span<StoreFollower::Origin> StoreFollower::origins(int region, int64_t address,
                                                        int64_t size_bytes) {
    std::vector<Origin>& all = regions_[region];
    all.resize(std::max(std::ssize(all), address + size_bytes));
    return std::span(all).subspan(address, size_bytes);
}

template <class Visit> void StoreFollower::for_each_byte(const FeatureMap& map, Visit visit) {
    for (int y = 0; y < map.height && map.region != region::constants; ++y) {
        for (int x = 0; x < map.width; ++x) {
            for_each_run(map, y, x, [&](int64_t address, Range channels) {
                const int64_t size_bytes = int64_t{channels.size()} * map.element_bytes;
                std::ranges::for_each(origins(map.region, address, size_bytes), visit);
            });
        }
    }
}

void StoreFollower::hand_on(const Origin& origin) {
    if (origin.job >= 0 && layer_of(origin.job) != layer_of(jobs_.size())) {
        jobs_[origin.job].handed_on[origin.byte] = 1;
    }
}

void StoreFollower::read(const FeatureMap& map) {
    for_each_byte(map, [this](const Origin& origin) { hand_on(origin); });
}

void StoreFollower::read(const Extent& extent) {
    if (extent.region != region::constants) {
        for (const Origin& origin : origins(extent.region, extent.base, extent.length)) {
            hand_on(origin);
        }
    }
}

void StoreFollower::overwrite(const Extent& extent) {
    std::ranges::fill(origins(extent.region, extent.base, extent.length), Origin{});
}

void StoreFollower::store(const FeatureMap& map) {
    const auto job = static_cast<int32_t>(jobs_.size());
    uint32_t stored = 0;
    for_each_byte(map, [&](Origin& origin) { origin = {job, stored++}; });
    jobs_.push_back({std::min(map.element_bytes, 4), std::vector<uint8_t>(stored)});
}

} // namespace carina::ethos_u::decoded
