#include "ethos_u55_u65/decoder/stream_reader.hpp"

#include <fmt/core.h>

#include <utility>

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
    : accelerator_(*payload.accelerator), stream_(payload.stream), findings_(findings),
      registers_(accelerator_, findings) {}

const Operation* StreamReader::next() {
    const uint32_t high_address_bits = (1U << (accelerator_.address_bits - 32)) - 1;
    while (!stopped_ && offset_ < stream_.size()) {
        const size_t start = offset_;
        RawCommand command = command_at(stream_, start);
        offset_ += command.size_bytes;
        findings_.move_to(static_cast<int64_t>(start));

        const CommandInfo& info = command.info();
        if (info.name == nullptr) [[unlikely]] {
            findings_.add(Rule::BadCommand,
                          fmt::format("{:#010x} is not a command", word_at(stream_, start)));
            continue;
        }
        const uint32_t allowed = info.is_address ? high_address_bits : info.parameter_bits;
        if ((command.parameter & ~allowed) != 0) [[unlikely]] {
            findings_.add(Rule::ReservedBits,
                          fmt::format("the parameter of {} is {:#x}; only bits {:#x} may be set",
                                      info.name, command.parameter, allowed));
            command.parameter &= allowed;
        }
        if (command.index >= command_index(Command::IfmPadTop)) {
            registers_.set(command);
            if (command.is(Command::ParallelMode) && !accelerator_.has_parallel_mode) {
                findings_.add(Rule::BadCommand,
                              fmt::format("an {} has no PARALLEL_MODE", accelerator_.family));
            }
        } else if (issue(command)) {
            operation_.offset = static_cast<int64_t>(start);
            return &operation_;
        }
    }
    if (!std::exchange(stopped_, true)) {
        findings_.add(Rule::Stop, "the stream does not end with STOP");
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
    case Command::Stop: stop(command); return false;
    case Command::Irq:
        findings_.add(Rule::Stop, "the driver takes IRQ for the end of the stream");
        return false;
    default: return false; // PMU_MASK changes no result.
    }
}

bool StreamReader::issue_kernel(std::span<const TaskKind> kinds, const RawCommand& command) {
    if (command.parameter >= kinds.size()) {
        findings_.add(Rule::BadCommand,
                      fmt::format("{} has no mode {}", command.info().name, command.parameter));
        return false;
    }
    return registers_.read_kernel(kinds[command.parameter],
                                  operation_.what.emplace<KernelOperation>());
}

void StreamReader::stop(const RawCommand& command) {
    stopped_ = true;
    if (offset_ < stream_.size()) {
        findings_.add(Rule::Stop, fmt::format("{} bytes follow STOP; the driver fails unless the "
                                              "whole stream is consumed",
                                              stream_.size() - offset_));
    } else if (command.parameter != code::stop_mask) {
        findings_.add(Rule::Stop, fmt::format("STOP has the mask {:#x}; expected {:#x}",
                                              command.parameter, code::stop_mask));
    }
}

} // namespace carina::ethos_u::decoded
