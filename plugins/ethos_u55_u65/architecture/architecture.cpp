// The Architecture component of both chips.
#include "ethos_u/lowering/lower.hpp"
#include "ethos_u55_u65/architecture/dialect.hpp"
#include "ethos_u55_u65/architecture/finish.hpp"
#include "ethos_u55_u65/architecture/packing.hpp"
#include "ethos_u55_u65/blocks/blocks.hpp"
#include "ethos_u55_u65/components.hpp"

#include <carina/error.hpp>
#include <carina/ethos_u/bounds.hpp>

#include <algorithm>

namespace carina::ethos_u {
namespace {

const Accelerator& accelerator_with(int64_t macs) {
    const auto found = std::ranges::find(accelerators(), macs, &Accelerator::macs);
    if (found == accelerators().end()) {
        throw Error("no " + std::string(accelerators().front().family) + " has " +
                    std::to_string(macs) + " MACs");
    }
    return *found;
}

class EthosArchitecture final : public Architecture {
public:
    explicit EthosArchitecture(const Settings& settings)
        : accelerator_(accelerator_with(settings.options.integer("macs"))),
          target_(settings.target), lowering_{.exact = settings.options.flag("exact"),
                                              .cpu_operators =
                                                  settings.options.list("cpu_operators"),
                                              .edition = settings.edition,
                                              .proven_only = settings.target.proven_only &&
                                                             settings.edition >= 2} {
        target_.chip = chip_of(accelerator_);
    }

    [[nodiscard]] Chip chip() const override { return target_.chip; }

    [[nodiscard]] Lowering lower(const Graph& graph, Form form) const override {
        LoweringOptions options = lowering_;
        options.form = form;
        options.runtime = target_.runtime;
        Lowering lowering = ethos_u::lower(graph, target_, dialect_of(accelerator_), options);
        lowering.workload =
            finish_workload(accelerator_, target_.memory, std::move(lowering.workload));
        if (target_.memory.mode == MemoryMode::DedicatedSram && !target_.chip.second_port_writes) {
            lowering.notes.push_back(
                "the " + target_.chip.family +
                " cannot write through its second port, so in dedicated-sram mode the driver must "
                "reach the arena through the first too (NPU_REGIONCFG_1 = 0, as --emit-cpp "
                "writes)");
        }
        return lowering;
    }

    [[nodiscard]] std::string operator_manual() const override {
        return ethos_u::operator_manual(dialect_of(accelerator_));
    }

    void describe(const Task& task, Job& job) const override {
        const Arithmetic& arithmetic = arithmetic_of(task);
        if (has_weights(task.kind)) {
            const int channels = job.output.shape.c;
            job.weight_bytes = estimated_weight_bytes(accelerator_, task, job.block, channels);
            job.scale_bytes = scale_bytes(accelerator_, channels);
        }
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

    [[nodiscard]] std::vector<ConstantNeed> constants(const Workload& workload, TaskId task,
                                                      const Block& block,
                                                      Range channels) const override {
        return constants_of(accelerator_, workload, workload.tasks[task], block, channels);
    }

    [[nodiscard]] Packed pack(const Workload& workload, TaskId task, const Block& block,
                              Range channels, ConstantRole role) const override {
        return pack_constant(accelerator_, workload, workload.tasks[task], block, channels, role);
    }

private:
    const Accelerator& accelerator_;
    Target target_;
    LoweringOptions lowering_;
};

} // namespace

void register_architecture(Registry& registry) {
    std::vector<std::string> macs;
    for (const Accelerator& accelerator : accelerators()) {
        macs.push_back(std::to_string(accelerator.macs));
    }
    registry.add<Architecture, EthosArchitecture>(
        std::string(accelerators().front().family), "Lowers operators to the NPU's operations.",
        {{"macs", int64_t{256}, "Multiply-accumulates per cycle.", macs},
         {"exact", false,
          "Leave on the CPU each operator whose result could differ from the reference kernel's."},
         {.name = "cpu_operators",
          .default_value = std::vector<std::string>{},
          .help =
              "Operators to leave on the CPU, by type (SOFTMAX) or by the name of their output.",
          .names_operators = true}});
}

} // namespace carina::ethos_u
