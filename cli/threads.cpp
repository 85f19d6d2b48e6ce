#include "cli/threads.hpp"

#include "host/log.hpp"
#include "host/system.hpp"
#include "threads/threads.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::cli {
namespace {

constexpr int64_t most_jobs = 1024;

/// Each thread reserves some 70 MiB of addresses for its stack and its heap, and oneTBB aborts if
/// one cannot start. So under `ulimit -v`, threads get no more than about a quarter of the space.
int64_t threads_that_fit() {
    constexpr uint64_t bytes_for_each = uint64_t{256} << 20;
    return static_cast<int64_t>(
        std::clamp<uint64_t>(system::address_space_limit() / bytes_for_each, 1, most_jobs));
}

} // namespace

Flag jobs_flag() {
    return {"-j,--jobs", "N", "The most threads to use. The result is the same for any number."};
}

void limit_threads(const Arguments& arguments) {
    const int64_t threads =
        std::min(arguments.integer("--jobs", most_jobs, 1, most_jobs), threads_that_fit());
    set_thread_limit(static_cast<size_t>(threads));
    if (threads < most_jobs) {
        log::debug(fmt::format("threads are limited to {}", threads));
    }
}

} // namespace carina::cli
