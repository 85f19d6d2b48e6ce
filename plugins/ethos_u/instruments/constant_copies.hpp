// Knows which constants each address holds, so that the weight and scale streams that a kernel
// would find can be decoded. It follows the DMAs, and forgets what is written over. It keeps only
// where each copy came from, so its memory does not grow with the arena.
#pragma once

#include "ethos_u/instruments/footprint.hpp"

#include <carina/binary.hpp>
#include <map>

namespace carina::ethos_u::decoded {

/// The stretches of a region that hold constants, by their addresses. None is empty.
using Stretches = std::map<int64_t, std::span<const uint8_t>>;

class ConstantCopies {
public:
    explicit ConstantCopies(const Call& call);

    /// Throws `Error`, which calls them `what`, unless all are constants.
    std::vector<uint8_t> bytes_at(const Extent& extent, std::string_view what);
    void copy(const Extent& from, const Extent& to);
    void overwrite(const Footprint& bytes);

private:
    std::array<Stretches, region::count> regions_;
};

} // namespace carina::ethos_u::decoded
