#include "ethos_u/instruments/commands.hpp"

#include <fmt/core.h>

#include <utility>

namespace carina::ethos_u::decoded {

std::optional<RawCommand> CommandCursor::next() {
    constexpr size_t stop_opcode = 0, irq_opcode = 1;
    while (!stopped_ && next_ < stream_.size()) {
        start_ = next_;
        RawCommand command = command_at(table_, stream_, start_);
        next_ += command.size_bytes;
        findings_.move_to(offset());

        const CommandInfo& info = table_[command.index];
        if (info.name == nullptr) [[unlikely]] {
            findings_.add(Rule::BadCommand,
                          fmt::format("{:#010x} is not a command", word_at(stream_, start_)));
            continue;
        }
        const uint32_t allowed = info.is_address ? high_address_bits_ : info.parameter_bits;
        if ((command.parameter & ~allowed) != 0) [[unlikely]] {
            findings_.add(Rule::ReservedBits,
                          fmt::format("the parameter of {} is {:#x}; only bits {:#x} may be set",
                                      info.name, command.parameter, allowed));
            command.parameter &= allowed;
        }
        if (command.index == stop_opcode) {
            stop(command);
        } else if (command.index == irq_opcode) {
            findings_.add(Rule::Stop, "the driver takes IRQ for the end of the stream");
        } else {
            return command;
        }
    }
    if (!std::exchange(stopped_, true)) {
        findings_.add(Rule::Stop, "the stream does not end with STOP");
    }
    return std::nullopt;
}

void CommandCursor::stop(const RawCommand& command) {
    stopped_ = true;
    if (next_ < stream_.size()) {
        findings_.add(Rule::Stop, fmt::format("{} bytes follow STOP; the driver fails unless the "
                                              "whole stream is consumed",
                                              stream_.size() - next_));
    } else if (command.parameter != code::stop_mask) {
        findings_.add(Rule::Stop, fmt::format("STOP has the mask {:#x}; expected {:#x}",
                                              command.parameter, code::stop_mask));
    }
}

} // namespace carina::ethos_u::decoded
