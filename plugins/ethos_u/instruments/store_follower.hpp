// Finds the stored bytes that a layer hands on to another. It walks a stream as the simulator does,
// but where that keeps a value at each address, this keeps which job stored it.
#pragma once

#include "ethos_u/instruments/operands.hpp"

#include <carina/binary.hpp>

#include <map>

namespace carina::ethos_u::decoded {

/// Addresses are trusted, as in `CallMemory`.
class StoreFollower {
public:
    /// `layers` numbers the layer of each kernel and DMA.
    explicit StoreFollower(std::span<const int32_t> layers) : layers_(layers) {}

    /// What the present job or transfer reads, and what a transfer writes.
    void read(const FeatureMap& map);
    void read(const Extent& extent);
    void overwrite(const Extent& extent);
    /// Each ends it. An element of 64 bits counts as two of 32.
    void store(const FeatureMap& map);
    void store_nothing() { jobs_.emplace_back(); }

    std::vector<JobStores> jobs() && { return std::move(jobs_); }

private:
    struct Origin {
        int32_t job = -1;  ///< -1: no kernel of this call stored the byte.
        uint32_t byte = 0; ///< Its place among that job's stores.
    };

    [[nodiscard]] int32_t layer_of(size_t job) const;
    void hand_on(const Origin& origin);
    std::span<Origin> origins(int region, int64_t address, int64_t size_bytes);
    template <class Visit> void for_each_byte(const FeatureMap& map, Visit visit);

    std::span<const int32_t> layers_;
    std::vector<JobStores> jobs_;
    std::map<int, std::vector<Origin>> regions_; ///< Each reaches as far as it has been touched.
};

} // namespace carina::ethos_u::decoded
