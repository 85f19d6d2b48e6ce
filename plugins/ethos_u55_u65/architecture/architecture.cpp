// The Architecture component of both chips.
#include "ethos_u/architecture/architecture.hpp"

#include "ethos_u55_u65/architecture/dialect.hpp"
#include "ethos_u55_u65/architecture/packer.hpp"
#include "ethos_u55_u65/blocks/blocks.hpp"
#include "ethos_u55_u65/components.hpp"

#include <carina/ethos_u/bounds.hpp>

namespace carina::ethos_u {
namespace {

class ShramArchitecture final : public EthosArchitecture {
public:
    explicit ShramArchitecture(const Settings& settings)
        : ShramArchitecture(settings, accelerator_for(settings, accelerators())) {}

    void describe(const Task& task, Job& job) const override {
        const Arithmetic& arithmetic = arithmetic_of(task);
        describe_constants(task, job);
        job.accumulator_bits = arithmetic.wide_accumulator ? 40 : 32;
        job.table = !arithmetic.table.empty() || arithmetic.curve != Curve::None;
        const DataType output = task.output().type;
        job.clamps = clamp_of(output, arithmetic) != widest_clamp(output, arithmetic);
        job.wide_scaling = arithmetic.operand_scaling != OperandScaling::Both16;
        const ShramLayout layout = shram_layout(accelerator_, job).value_or(ShramLayout{});
        job.input_buffers_end = layout.input_end;
        job.accumulators_start = layout.accumulators_start;
        // Its input buffers fill the SHRAM, and so lie on the accumulators of most neighbours.
        job.overlap_blocks = is_elementwise(job.kind) ? 0 : job.overlap_blocks;
    }

    [[nodiscard]] std::vector<Block> blocks(const Job& job) const override {
        return candidate_blocks(accelerator_, job);
    }

    [[nodiscard]] std::string refuse_block(const Job& job) const override {
        return ethos_u::refuse_block(accelerator_, job);
    }

private:
    ShramArchitecture(const Settings& settings, const Accelerator& accelerator)
        : EthosArchitecture(settings, chip_of(accelerator), packer_of(accelerator)),
          accelerator_(accelerator) {}

    [[nodiscard]] Dialect dialect() const override { return dialect_of(accelerator_); }

    void amend(Lowering& lowering) const override {
        // A sum over the depth takes bricks only of narrow values, and only on one core.
        for (const Task& task : lowering.workload.tasks) {
            if (task.kind == TaskKind::ReduceSum &&
                (size_of(task.inputs[0].type) == 4 || accelerator_.cores > 1)) {
                lowering.workload.buffers[task.inputs[0].buffer].may_be_bricks = false;
            }
        }
        if (target().memory.mode == MemoryMode::DedicatedSram &&
            !target().chip.second_port_writes) {
            lowering.notes.push_back(
                "the " + target().chip.family +
                " cannot write through its second port, so in dedicated-sram mode the driver must "
                "reach the arena through the first too (NPU_REGIONCFG_1 = 0, as --emit-cpp "
                "writes)");
        }
    }

    const Accelerator& accelerator_;
};

} // namespace

void register_architecture(Registry& registry) {
    add_architecture<ShramArchitecture>(registry, accelerators().front().family, accelerators());
}

} // namespace carina::ethos_u
