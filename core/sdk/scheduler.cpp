#include <carina/scheduler.hpp>

#include <algorithm>
#include <tuple>

namespace carina {

std::vector<Block> Problem::blocks(TaskId /*task*/, const Schedule& /*choices*/) const {
    throw Error("this Problem lists no blocks");
}

const PerformanceModel& Problem::guide() const {
    throw Error("this Problem has no guide");
}

std::vector<TimedStep> Problem::timeline(const Schedule& /*schedule*/) {
    throw Error("this Problem has no timeline");
}

std::optional<int64_t> Problem::strip_bytes(const Order& /*order*/, Range /*positions*/,
                                            const Schedule& /*choices*/, Tiling /*tiling*/) {
    return std::nullopt;
}

Problem& Problem::with_strips(const std::vector<Strips>& strips) {
    if (!strips.empty()) {
        throw Error("this Problem cuts no strips");
    }
    return *this;
}

void fill_cache(const Problem& problem, std::span<const CacheBid> bids, int64_t most_bytes,
                Schedule& choices) {
    std::vector<std::tuple<double, int64_t, BufferId, int, int>> queue;
    int positions = 0;
    for (const auto& [rank, buffer, held] : bids) {
        if (!held.empty()) {
            queue.emplace_back(rank, problem.buffer_bytes(buffer, choices), buffer, held.begin,
                               held.end);
            positions = std::max(positions, held.end);
        }
    }
    std::ranges::sort(queue);
    std::vector<int64_t> used(static_cast<size_t>(positions));
    for (const auto& [rank, size, buffer, begin, end] : queue) {
        const std::span during(used.data() + begin, used.data() + end);
        if (std::ranges::max(during) + size <= most_bytes) {
            choices.buffers[buffer].memory = Memory::Cache;
            for (int64_t& bytes : during) {
                bytes += size;
            }
        }
    }
}

} // namespace carina
