// Functions from 8 bits to 8, each given by its 256 results from the input type's minimum up.
#pragma once

#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/sketch/sketch.hpp"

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
void set_function(SketchTask& task, Bytes function);
/// Makes `task` copy its first input.
void set_copy(SketchTask& task);

} // namespace carina::ethos_u
