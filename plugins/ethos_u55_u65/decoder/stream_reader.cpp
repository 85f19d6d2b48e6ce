#include "ethos_u55_u65/decoder/stream_reader.hpp"

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

// Each by the parameter of its command.
constexpr std::array convolution_kinds{TaskKind::Convolution};
constexpr std::array depthwise_kinds{TaskKind::Depthwise};
constexpr std::array pool_kinds{TaskKind::MaxPool, TaskKind::AveragePool, TaskKind::ReduceSum};
constexpr std::array elementwise_kinds{
    TaskKind::Multiply,   TaskKind::Add,       TaskKind::Subtract, TaskKind::Minimum,
    TaskKind::Maximum,    TaskKind::LeakyRelu, TaskKind::Abs,      TaskKind::CountLeadingZeros,
    TaskKind::ShiftRight, TaskKind::ShiftLeft};

} // namespace

StreamReader::StreamReader(const Payload& payload, Findings& findings)
    : accelerator_(*payload.accelerator), findings_(findings),
      commands_(command_table, accelerator_.address_bits, payload.stream, findings),
      registers_(accelerator_, findings) {}

const Operation* StreamReader::next() {
    while (const std::optional<RawCommand> command = commands_.next()) {
        if (command->index >= first_register) {
            registers_.set(*command);
            if (command->index == index_of(Command::ParallelMode) &&
                !accelerator_.has_parallel_mode) {
                findings_.add(Rule::BadCommand,
                              fmt::format("an {} has no PARALLEL_MODE", accelerator_.family));
            }
        } else if (issue(*command)) {
            operation_.offset = commands_.offset();
            return &operation_;
        }
    }
    return nullptr;
}

bool StreamReader::issue(const RawCommand& command) {
    const int remaining = static_cast<int>(command.parameter);
    switch (static_cast<Command>(command.index)) {
    case Command::Conv: return issue_kernel(convolution_kinds, command);
    case Command::Depthwise: return issue_kernel(depthwise_kinds, command);
    case Command::Pool: return issue_kernel(pool_kinds, command);
    case Command::Elementwise: return issue_kernel(elementwise_kinds, command);
    case Command::DmaStart: return registers_.read_dma(operation_.what.emplace<DmaOperation>());
    case Command::DmaWait:
        if (remaining >= accelerator_.transfers_in_flight) {
            findings_.add(Rule::FieldRange, fmt::format("DMA_WAIT {} waits for nothing on an {}",
                                                        remaining, accelerator_.family));
        }
        operation_.what = WaitOperation{true, remaining};
        return true;
    case Command::KernelWait: operation_.what = WaitOperation{false, remaining}; return true;
    default: return false; // PMU_MASK changes no result.
    }
}

bool StreamReader::issue_kernel(std::span<const TaskKind> kinds, const RawCommand& command) {
    if (command.parameter >= kinds.size()) {
        findings_.add(
            Rule::BadCommand,
            fmt::format("{} has no mode {}", command_table[command.index].name, command.parameter));
        return false;
    }
    return registers_.read_kernel(kinds[command.parameter],
                                  operation_.what.emplace<KernelOperation>());
}

} // namespace carina::ethos_u::decoded
