#include "ethos_u85/decoder/stream_reader.hpp"

namespace carina::ethos_u85::decoded {

StreamReader::StreamReader(const Payload& payload, Findings& findings)
    : stream_(payload.stream), findings_(findings),
      commands_(command_table, address_bits, payload.stream, findings),
      registers_(*payload.accelerator, findings) {}

const Operation* StreamReader::next() {
    while (const std::optional<RawCommand> command = commands_.next()) {
        const bool branches = command->index == first_long_command + index_of(LongCommand::Branch);
        if (command->index >= first_register && !branches) {
            registers_.set(*command);
        } else if (branches ? issue_branch(*command) : issue(*command)) {
            operation_.offset = commands_.offset();
            return &operation_;
        }
    }
    return nullptr;
}

bool StreamReader::issue(const RawCommand& command) {
    const auto which = static_cast<Command>(command.index);
    if (which == Command::DmaStart) {
        return registers_.read_dma(operation_.what.emplace<DmaOperation>());
    }
    if (which == Command::DmaWait || which == Command::KernelWait) {
        operation_.what =
            WaitOperation{which == Command::DmaWait, static_cast<int>(command.parameter)};
        return true;
    }
    if (which == Command::PmuMask) {
        return false; // It changes no result.
    }
    const Opcode opcode(which, command.parameter);
    if (name_of(opcode).empty()) {
        findings_.add(Rule::BadCommand,
                      fmt::format("{} has no known mode {}", command_table[command.index].name,
                                  command.parameter));
        return false;
    }
    return registers_.read_kernel(opcode, operation_.what.emplace<KernelOperation>());
}

bool StreamReader::issue_branch(const RawCommand& command) {
    if (starts_command_.empty()) {
        starts_command_.resize(stream_.size() / 4);
        for (size_t offset = 0; offset < stream_.size();
             offset += command_at(command_table, stream_, offset).size_bytes) {
            starts_command_[offset / 4] = true;
        }
    }
    const size_t target = command.payload;
    if (target % 4 != 0 || target >= stream_.size() || !starts_command_[target / 4]) {
        findings_.add(Rule::BadCommand,
                      fmt::format("no command starts at the branch's target, {:#x}", target));
        return false;
    }
    operation_.what = BranchOperation{command.parameter != 0, static_cast<int64_t>(target)};
    return true;
}

} // namespace carina::ethos_u85::decoded
