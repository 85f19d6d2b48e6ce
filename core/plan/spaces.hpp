// Where a memory's bytes are, when it has regions. Banks, and inputs that may be overwritten, are
// laid end to end with the memory's usual place, the quickest first. Schedulers and the allocator
// see that one space, in which no item may lie across a seam:
//
//     | inputs | a TCM | the arena | a slower SRAM ...
//
// Any other region holds its buffers one after another, and takes no part in the search.
#pragma once

#include "plan/plan.hpp"

#include <carina/inference.hpp>

namespace carina {

class Space {
public:
    /// Appends a part. The last one has no end, so what does not fit shows in its size.
    void add(int region, int64_t size_bytes);

    [[nodiscard]] const std::vector<int64_t>& seams() const { return seams_; }
    [[nodiscard]] RegionAddress locate(int64_t offset) const;
    /// The end of what the Program uses of the space.
    [[nodiscard]] int64_t extent(const Program& program, Memory memory) const;

private:
    std::vector<int> regions_;
    std::vector<int64_t> seams_; ///< Where each part but the first begins.
    int64_t end_ = 0;
};

struct Spaces {
    explicit Spaces(const PlanInputs& inputs);

    [[nodiscard]] const Space& of(Memory memory) const {
        return memory == Memory::Cache ? cache : arena;
    }

    int unit; ///< Homes and seams lie on its multiples.
    Space arena, cache;
    /// A buffer's region and its offset there, if it has a place before the search.
    IdVector<BufferId, std::optional<RegionAddress>> homes;
    /// The region of the inputs if it is a part of `arena`, else 0.
    int reused_region = 0;
    std::array<int64_t, region_count> home_bytes{};
    /// What the SRAM's space has beyond the SRAM itself: inputs that may be overwritten.
    int64_t borrowed_bytes = 0;
    /// `Limits`' figures for the whole of the SRAM's space. With banks, the size is a budget too.
    std::optional<int64_t> budget_bytes, size_bytes;
};

} // namespace carina
