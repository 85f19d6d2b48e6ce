// The stream checker: what running the commands one after another cannot show.
#pragma once

#include <carina/binary.hpp>

namespace carina::ethos_u::decoded {

/// The rules that the call breaks, in the order of the stream. With `weights`, and unless the
/// payload is bare, it also decodes every weight and scale stream.
std::vector<Finding> check_call(const Call& call, bool weights);

} // namespace carina::ethos_u::decoded
