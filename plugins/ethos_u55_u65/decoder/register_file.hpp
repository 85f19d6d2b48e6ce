// The NPU's registers as a stream sets them, and the operation that they describe.
#pragma once

#include "ethos_u55_u65/decoder/command_table.hpp"
#include "ethos_u55_u65/decoder/findings.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

namespace carina::ethos_u::decoded {

class RegisterFile {
public:
    RegisterFile(const Accelerator& accelerator, Findings& findings);

    void set(const RawCommand& command) {
        values_[command.index] = uint64_t{command.parameter} << 32 | command.payload;
    }

    /// Each reads the registers that the operation needs, and reports those that were never set.
    /// It is false, with a finding, if the registers describe no operation.
    bool read_kernel(TaskKind kind, KernelOperation& kernel);
    bool read_dma(DmaOperation& dma);

private:
    struct MapRegisters;

    template <class Opcode> uint64_t raw(Opcode opcode, int after = 0);
    uint32_t get(Command command) { return static_cast<uint32_t>(raw(command) >> 32); }
    int number(Command command) { return static_cast<int>(get(command)); }
    int sixteen_bits(Command command, bool is_signed);
    int64_t address(LongCommand command, int after = 0);
    int64_t stride(LongCommand command);
    Scaling scaling(LongCommand command);
    /// `value` as an enumerator of which `last` is the highest.
    template <class Enum> Enum choice(uint32_t value, Enum last, std::string_view what);
    /// A U65 must be told how many cores to use before any operation.
    void check_cores();
    void report_unset(size_t index);
    void report_undefined(std::string_view what, uint32_t value);

    void read_input_type(Command precision, Command zero_point, FeatureMap& map);
    void read_tiles(const MapRegisters& registers, FeatureMap& map);
    void read_output(KernelOperation& kernel);
    void read_activation(KernelOperation& kernel);
    void read_window(KernelOperation& kernel);
    void read_input(KernelOperation& kernel);
    void read_second_input(KernelOperation& kernel);
    void read_scaling(KernelOperation& kernel);
    void read_streams(KernelOperation& kernel);

    /// No command can store this: a parameter has 16 bits.
    static constexpr uint64_t unset = ~uint64_t{0};

    const Accelerator& accelerator_;
    Findings& findings_;
    std::array<uint64_t, command_index_count> values_{}; ///< The parameter above the payload.
    bool defined_ = true; ///< No field of the operation being read has a value without a meaning.
};

} // namespace carina::ethos_u::decoded
