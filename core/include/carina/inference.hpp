// Running a model that is wholly on the NPU, in one arena as the firmware would.
#pragma once

#include <carina/binary.hpp>

namespace carina {

/// The bytes of the arena that a compiled model plans.
int64_t planned_arena_bytes(const Graph& model);

/// Where the commands of a call find a byte of the model's arena.
struct RegionAddress {
    int region = 0;
    int64_t offset = 0;
};
RegionAddress address_in(const Call& call, int64_t arena_offset);

/// What TFLite Micro fills a variable with on a reset: the zero point of an int8, and else 0.
uint8_t reset_byte(const Tensor& variable);

/// One inference, from reset variables and an arena that is otherwise junk. Gives the outputs.
std::vector<Bytes> simulate(const Graph& model, const std::vector<Call>& calls,
                            const Simulator& simulator, const std::vector<Bytes>& inputs);

} // namespace carina
