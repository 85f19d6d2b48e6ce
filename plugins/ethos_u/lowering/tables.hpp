// Functions from 8 bits to 8 bits, each given by its 256 result bytes from the input type's minimum
// up.
#pragma once

#include "ethos_u/lowering/draft.hpp"
#include "ethos_u/lowering/scales.hpp"

namespace carina::ethos_u {

/// x + offset, clamped and stored as `type`: what zero points and a clamp do without a table.
struct Shift {
    DataType type = DataType::Int8;
    int offset = 0;
    Bounds bounds;
};

/// The value that `byte` stands for in an 8-bit type.
constexpr int value_of(uint8_t byte, DataType type) {
    return type == DataType::Int8 ? static_cast<int8_t>(byte) : byte;
}

std::optional<Shift> shift_of(const Bytes& function, DataType input);
/// Makes `task` the cheapest one that applies `function` to its first input.
void set_function(DraftTask& task, Bytes function);
/// Makes `task` copy its first input.
void set_copy(DraftTask& task);

} // namespace carina::ethos_u
