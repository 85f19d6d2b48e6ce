// The NPU's registers as a stream sets them, and the operation that they describe.
#pragma once

#include "ethos_u/instruments/registers.hpp"
#include "ethos_u55_u65/decoder/command_table.hpp"
#include "ethos_u55_u65/decoder/operation.hpp"

namespace carina::ethos_u::decoded {

class RegisterFile : public Registers<Command, LongCommand> {
public:
    RegisterFile(const Accelerator& accelerator, Findings& findings);

    /// Each reads the registers that the operation needs, and reports those that were never set.
    /// It is false, with a finding, if the registers describe no operation.
    bool read_kernel(TaskKind kind, KernelOperation& kernel);
    bool read_dma(DmaOperation& dma);

private:
    Scaling scaling(LongCommand command);
    /// A U65 must be told how many cores to use before any operation.
    void check_cores();

    void read_input_type(Command precision, Command zero_point, FeatureMap& map);
    void read_output(KernelOperation& kernel);
    void read_activation(KernelOperation& kernel);
    void read_input(KernelOperation& kernel);
    void read_second_input(KernelOperation& kernel);
    void read_scaling(KernelOperation& kernel);
    void read_streams(KernelOperation& kernel);

    const Accelerator& accelerator_;
};

} // namespace carina::ethos_u::decoded
