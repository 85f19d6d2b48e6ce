#include "ethos_u55_u65/simulator/store_follower.hpp"

#include "ethos_u55_u65/simulator/memory.hpp"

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

void StoreFollower::run(const KernelOperation& kernel) {
    const size_t job = jobs_.size();
    const int32_t layer = layer_of(job);
    const auto read = [&](const Origin& origin) {
        if (origin.job >= 0 && layer_of(origin.job) != layer) {
            jobs_[origin.job].handed_on[origin.byte] = 1;
        }
    };
    for_each_byte(kernel.ifm, read);
    if (kernel.reads_ifm2) {
        for_each_byte(kernel.ifm2, read);
    }
    uint32_t stored = 0;
    for_each_byte(kernel.ofm, [&](Origin& origin) {
        origin = {static_cast<int32_t>(job), stored++};
    });
    jobs_.push_back({kernel.ofm.element_bytes, std::vector<uint8_t>(stored)});
}

void StoreFollower::run(const DmaOperation& dma) {
    if (const Extent& to = dma.destination; !dma.to_shram) {
        std::ranges::fill(origins(to.region, to.base, to.length), Origin{});
    }
    jobs_.emplace_back();
}

} // namespace carina::ethos_u::decoded
