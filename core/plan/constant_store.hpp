// Each distinct constant, packed at most once however many schedules ask for it.
#pragma once

#include "plan/plan.hpp"

#include <map>

namespace carina {

class ConstantStore {
public:
    struct Entry {
        ConstantNeed need;
        TaskId task{};
        Block block;
        Range channels;
        Packed packed; ///< Empty until `pack`.
    };

    explicit ConstantStore(const PlanInputs& inputs) : inputs_(inputs) {}

    /// The constants of the steps that make `channels` of the task's output.
    std::vector<ConstantId> request(TaskId task, const Block& block, Range channels);
    /// Packs, in parallel, all that have been requested.
    void pack();

    const Entry& operator[](ConstantId id) const { return entries_[id]; }
    [[nodiscard]] int64_t size_bytes(ConstantId id) const {
        return static_cast<int64_t>(entries_[id].packed.bytes.size());
    }

private:
    const PlanInputs& inputs_;
    IdVector<ConstantId, Entry> entries_;
    std::map<std::pair<ConstantRole, std::array<int32_t, 6>>, ConstantId> ids_;
    std::vector<ConstantId> unpacked_;
};

} // namespace carina
