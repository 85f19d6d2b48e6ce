#include "plan/constant_store.hpp"

#include "threads/threads.hpp"

namespace carina {
namespace {

/// Less than this is packed sooner than a thread starts.
constexpr int64_t bytes_worth_threads = 200'000;

} // namespace

std::vector<ConstantId> ConstantStore::request(TaskId task, const Block& block, Range channels) {
    std::vector<ConstantId> ids;
    for (const ConstantNeed& need :
         inputs_.architecture.constants(inputs_.workload, task, block, channels)) {
        const auto [at, is_new] = ids_.try_emplace({need.role, need.key});
        if (is_new) {
            at->second = entries_.add({need, task, block, channels});
            unpacked_.push_back(at->second);
        }
        ids.push_back(at->second);
    }
    return ids;
}

void ConstantStore::pack() {
    const auto pack_one = [&](size_t i) {
        Entry& entry = entries_[unpacked_[i]];
        entry.packed = inputs_.architecture.pack(inputs_.workload, entry.task, entry.block,
                                                 entry.channels, entry.need.role);
    };
    int64_t total = 0;
    for (const ConstantId id : unpacked_) {
        total += entries_[id].need.estimated_bytes;
    }
    if (total < bytes_worth_threads) {
        for (size_t i = 0; i < unpacked_.size(); ++i) {
            pack_one(i);
        }
    } else {
        for_each_in_parallel(unpacked_.size(), pack_one);
    }
    unpacked_.clear();
}

} // namespace carina
