// The registers that each operation needs.
#pragma once

#include "ethos_u55_u65/encoder/command_writer.hpp"
#include "ethos_u55_u65/encoder/operation.hpp"

namespace carina::ethos_u::encoder {

/// The number by which commands name a memory outside the NPU.
int region_of(Memory memory);

/// `table_slot` is where its table is, if it has one.
void set_registers(CommandWriter& out, const Accelerator& accelerator, const Operation& op,
                   int table_slot);
void start_operation(CommandWriter& out, const Operation& op);

} // namespace carina::ethos_u::encoder
