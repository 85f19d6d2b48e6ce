// Finds the stored bytes that a layer hands on to another. It walks a stream as the simulator does,
// but where that keeps a value at each address, this keeps which job stored it.
#pragma once

#include "ethos_u55_u65/decoder/operation.hpp"

#include <carina/binary.hpp>

#include <map>

namespace carina::ethos_u::decoded {

/// Addresses are trusted, as in `CallMemory`.
class StoreFollower {
public:
    /// `layers` numbers the layer of each kernel and DMA.
    explicit StoreFollower(std::span<const int32_t> layers) : layers_(layers) {}

    void run(const KernelOperation& kernel);
    void run(const DmaOperation& dma);
    void run(const WaitOperation& /*wait*/) {}

    std::vector<JobStores> jobs() && { return std::move(jobs_); }

private:
    struct Origin {
        int32_t job = -1;  ///< -1: no kernel of this call stored the byte.
        uint32_t byte = 0; ///< Its place among that job's stores.
    };

    [[nodiscard]] int32_t layer_of(size_t job) const;
    std::span<Origin> origins(int region, int64_t address, int64_t size_bytes);
    template <class Visit> void for_each_byte(const FeatureMap& map, Visit visit);

    std::span<const int32_t> layers_;
    std::vector<JobStores> jobs_;
    std::map<int, std::vector<Origin>> regions_; ///< Each reaches as far as it has been touched.
};

} // namespace carina::ethos_u::decoded
