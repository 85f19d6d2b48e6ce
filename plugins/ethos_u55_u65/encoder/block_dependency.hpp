#pragma once

#include "ethos_u55_u65/encoder/operation.hpp"

namespace carina::ethos_u::encoder {

/// The largest safe BLOCKDEP, up to `most`, for `later` right after `earlier`.
int block_dependency(const Operation& earlier, const Operation& later, int most);

} // namespace carina::ethos_u::encoder
