// The NPU's registers as a stream sets them, and the operation that they describe.
#pragma once

#include "ethos_u/instruments/registers.hpp"
#include "ethos_u85/decoder/operation.hpp"

namespace carina::ethos_u85::decoded {

extern const CommandTable command_table;

class RegisterFile : public Registers<Command, LongCommand> {
public:
    RegisterFile(const Accelerator& accelerator, Findings& findings);

    /// Each reads the registers that the operation needs, and reports those that were never set.
    /// It is false, with a finding, if the registers describe no operation.
    bool read_kernel(Opcode opcode, KernelOperation& kernel);
    bool read_dma(DmaOperation& dma);

private:
    struct Input {
        Command precision, zero_point, broadcast;
        LongCommand scale;
        Tiles tiles;
    };
    static const std::array<Input, 2> inputs;

    Scaler scaler(LongCommand command);
    code::Storage storage(uint32_t value);
    void read_accumulators(KernelOperation& kernel);
    void read_activation(KernelOperation& kernel);
    void read_output(KernelOperation& kernel);
    void read_input(const Input& registers, const Shape4& size, Operand& operand);
    void read_operands(KernelOperation& kernel);
    void read_windowed(KernelOperation& kernel);
    void read_resize(KernelOperation& kernel);
    void read_streams(KernelOperation& kernel);
    void lose_to_chain();

    const Accelerator& accelerator_;
};

} // namespace carina::ethos_u85::decoded
