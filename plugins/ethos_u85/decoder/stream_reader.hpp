// Reads a command stream one operation at a time. It reports what is wrong with the commands
// themselves; what is wrong with the operations is the checker's business.
#pragma once

#include "ethos_u85/decoder/register_file.hpp"

namespace carina::ethos_u85::decoded {

class StreamReader {
public:
    StreamReader(const Payload& payload, Findings& findings);

    /// The next operation, valid until the next call, with `findings` moved to it; null at STOP or
    /// at the end. A command that makes no sense is a `Rule::BadCommand` and is passed over.
    const Operation* next();
    /// Goes on at the target of a branch that `next` gave. Without this, no branch is taken.
    void take(const BranchOperation& branch) { commands_.jump(branch.target); }

private:
    /// Whether `operation_` now holds an operation.
    bool issue(const RawCommand& command);
    bool issue_branch(const RawCommand& command);

    std::span<const uint8_t> stream_;
    Findings& findings_;
    CommandCursor commands_;
    RegisterFile registers_;
    std::vector<bool> starts_command_; ///< For each word; made at the first branch.
    Operation operation_;
};

} // namespace carina::ethos_u85::decoded
