// Each command's name and the bits that its parameter may have, and the splitting of a stream into
// commands.
#pragma once

#include "ethos_u55_u65/decoder/payload.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <array>

namespace carina::ethos_u::decoded {

/// Commands of both lengths are numbered in one sequence, the short ones first.
inline constexpr size_t command_index_count = command_count + long_command_count;
constexpr size_t command_index(Command command) {
    return static_cast<size_t>(command);
}
constexpr size_t command_index(LongCommand command) {
    return command_count + static_cast<size_t>(command);
}

struct CommandInfo {
    const char* name = nullptr; ///< Null if no command has the opcode.
    uint16_t parameter_bits = 0;
    bool is_address = false; ///< Its parameter extends the payload on a chip with 40-bit addresses.
};

/// By `command_index`. The last entry stands for every word that is no command.
extern const std::array<CommandInfo, command_index_count + 1> command_table;

struct RawCommand {
    size_t index = command_index_count;
    uint32_t parameter = 0, payload = 0;
    size_t size_bytes = 4;

    [[nodiscard]] const CommandInfo& info() const { return command_table[index]; }
    [[nodiscard]] bool is(Command command) const { return index == command_index(command); }
};

/// The command at a byte offset within the stream. A word that is none, or a long command that the
/// stream cuts short, has no name.
inline RawCommand command_at(std::span<const uint8_t> stream, size_t offset) {
    const uint32_t word = word_at(stream, offset);
    const uint32_t head = word & ~field::parameter.mask();
    RawCommand command{.parameter = field::parameter.get(word)};
    if (head < command_count) {
        command.index = head;
    } else if (head - field::is_long.mask() < long_command_count && offset + 8 <= stream.size()) {
        command.index = command_count + field::opcode.get(word);
        command.payload = word_at(stream, offset + 4);
        command.size_bytes = 8;
    }
    return command;
}

} // namespace carina::ethos_u::decoded
