// Running independent pieces of work side by side.
#pragma once

#include <cstddef>
#include <functional>

namespace carina {

/// For the work that this thread starts from now on. Without it, there is a thread for each core.
void set_thread_limit(size_t most);

/// Calls `work` with each index below `count`, and may be called from within `work`. If any calls
/// throw, the exception of the lowest index is thrown here, so no result depends on timing.
void for_each_in_parallel(size_t count, const std::function<void(size_t)>& work);

} // namespace carina
