#pragma once

#include "ethos_u/encoder/operation.hpp"

namespace carina::ethos_u::encoder {

/// How an operation that sums the depth takes in its input's channels.
struct InputSlices {
    int depth = 1;
    bool alternate = false; ///< Every second block at a position takes them in reverse order.
};

/// The largest safe BLOCKDEP, up to `most`, for `later` right after `earlier`, whose blocks must
/// land in the order in which they are made.
int block_dependency(const Operation& earlier, const Operation& later, InputSlices slices,
                     int most);

} // namespace carina::ethos_u::encoder
