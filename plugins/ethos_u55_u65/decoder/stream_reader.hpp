// Reads a command stream one operation at a time. It reports what is wrong with the commands
// themselves; what is wrong with the operations is the checker's business.
#pragma once

#include "ethos_u55_u65/decoder/register_file.hpp"

namespace carina::ethos_u::decoded {

class StreamReader {
public:
    StreamReader(const Payload& payload, Findings& findings);

    /// The next operation, valid until the next call, with `findings` moved to it; null at STOP or
    /// at the end. A command that makes no sense is a `Rule::BadCommand` and is passed over.
    const Operation* next();

private:
    /// Whether `operation_` now holds an operation.
    bool issue(const RawCommand& command);
    bool issue_kernel(std::span<const TaskKind> kinds, const RawCommand& command);

    const Accelerator& accelerator_;
    Findings& findings_;
    CommandCursor commands_;
    RegisterFile registers_;
    Operation operation_;
};

} // namespace carina::ethos_u::decoded
