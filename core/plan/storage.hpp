// The memory that a group's buffers occupy, stripe by stripe. The search and the allocator both
// count by this.
#pragma once

#include "plan/allocate.hpp"
#include "plan/firing.hpp"

namespace carina {

/// Buffers that lie on one another, because tasks turn each into the next in place.
struct Storage {
    std::vector<BufferId> buffers;
    Memory memory = Memory::Arena;
    int rows = 0;                    ///< Fewer than the buffers': a ring.
    bool born = false, dies = false; ///< In this group.
    bool apart = false;              ///< See `lies_apart`.
    Item item;                       ///< Its steps are the group's stripes.
    ByteRange found, left;           ///< The bytes in use before the group, and after it.
};

/// The rows of a buffer that count as in use between two groups, if it is alive there.
Range rows_alive(const Usage& usage, const Order& order, const Schedule& choices, BufferId buffer,
                 int cut);

/// One for each set of buffers that the group touches.
std::vector<Storage> group_storage(const Usage& usage, const Order& order, Range positions,
                                   const Schedule& choices, const std::vector<Stripe>& stripes);

/// The bytes of `memory` that the group needs beyond those of the buffers that it finds alive.
int64_t added_bytes(const std::vector<Storage>& storage, Memory memory);

} // namespace carina
