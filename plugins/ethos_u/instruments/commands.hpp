// Splits a stream into commands, and reports what is wrong with the words themselves.
#pragma once

#include "ethos_u/command_format.hpp"
#include "ethos_u/instruments/findings.hpp"
#include "ethos_u/instruments/payload.hpp"

#include <array>

namespace carina::ethos_u::decoded {

/// Commands of both lengths are numbered in one sequence that suits every chip: the short
/// operations, the short registers, and then the long commands.
inline constexpr size_t first_register = 0x100, first_long_command = 0x190;
inline constexpr size_t command_index_count = first_long_command + 0x101;

struct CommandInfo {
    const char* name = nullptr; ///< Null if no command has the opcode.
    uint16_t parameter_bits = 0;
    bool is_address = false; ///< Its parameter extends the payload on a chip with 40-bit addresses.
};

/// By a command's number. The last entry stands for every word that is no command.
using CommandTable = std::array<CommandInfo, command_index_count + 1>;

struct RawCommand {
    size_t index = command_index_count;
    uint32_t parameter = 0, payload = 0;
    size_t size_bytes = 4;
};

/// The command at a byte offset within the stream. A word that is none, or a long command that the
/// stream cuts short, has no name in the table.
inline RawCommand command_at(const CommandTable& table, std::span<const uint8_t> stream,
                             size_t offset) {
    const uint32_t word = word_at(stream, offset);
    const uint32_t head = word & ~field::parameter.mask();
    const size_t long_index = first_long_command + (head ^ field::is_long.mask());
    RawCommand command{.parameter = field::parameter.get(word)};
    if (head < first_long_command) {
        command.index = head;
    } else if (long_index < command_index_count && table[long_index].name != nullptr &&
               offset + 8 <= stream.size()) {
        command.index = long_index;
        command.payload = word_at(stream, offset + 4);
        command.size_bytes = 8;
    }
    return command;
}

class CommandCursor {
public:
    CommandCursor(const CommandTable& table, int address_bits, std::span<const uint8_t> stream,
                  Findings& findings)
        : table_(table), high_address_bits_((1U << (address_bits - 32)) - 1), stream_(stream),
          findings_(findings) {}

    /// The next command but STOP and IRQ, without its reserved bits, and with the findings moved
    /// to it. Unset at STOP or at the end. A word that is no command is reported and passed over.
    std::optional<RawCommand> next();
    /// Of the command that `next` gave last.
    [[nodiscard]] int64_t offset() const { return static_cast<int64_t>(start_); }
    void jump(size_t offset) { next_ = offset; }

private:
    void stop(const RawCommand& command);

    const CommandTable& table_;
    uint32_t high_address_bits_;
    std::span<const uint8_t> stream_;
    Findings& findings_;
    size_t start_ = 0, next_ = 0;
    bool stopped_ = false;
};

} // namespace carina::ethos_u::decoded
