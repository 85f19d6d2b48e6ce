// For each address, the step from which nothing that is known so far uses it.
#pragma once

#include <carina/byte_range.hpp>

namespace carina {

/// After `occupy({0, 100}, 7)`, the soonest place for 50 bytes is offset 100 from step 0, or if the
/// memory ends there, offset 0 from step 7.
class FreeTimes {
public:
    struct Place {
        int64_t offset = 0;
        int free_from = 0;
    };

    /// No stretch lies across one of `seams`.
    explicit FreeTimes(int64_t size_bytes, std::span<const int64_t> seams = {});

    void occupy(ByteRange bytes, int until);
    /// Forgets how long ago each free address became free.
    void advance(int step);
    /// The lowest of the stretches of that size that are free soonest.
    [[nodiscard]] Place soonest(int64_t size_bytes) const;
    [[nodiscard]] int free_from(ByteRange bytes) const;

private:
    [[nodiscard]] size_t piece_at(int64_t offset) const;
    size_t split(int64_t offset);

    int64_t size_bytes_;
    std::span<const int64_t> seams_;
    std::vector<Place> pieces_; ///< Each reaches to the next.
};

} // namespace carina
