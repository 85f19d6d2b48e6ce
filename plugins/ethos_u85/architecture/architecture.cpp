// The Architecture component.
#include "ethos_u/architecture/architecture.hpp"

#include "ethos_u85/architecture/blocks.hpp"
#include "ethos_u85/components.hpp"
#include "ethos_u85/lowering/lowering.hpp"
#include "ethos_u85/weights/packer.hpp"

namespace carina::ethos_u85 {
namespace {

InputRule whole(const Shape4& shape) {
    return {whole_axis(shape.h), whole_axis(shape.w), whole_axis(shape.c)};
}

/// What a task of the kind `Other` reads of its input `index`, for its first stage.
InputRule own_rule(const Task& task, size_t index) {
    const Detail& detail = detail_of(task);
    const Opcode opcode = detail.stages[0].opcode;
    const InputRule all = whole(task.inputs[index].shape);
    if (detail.indexing != Variant::Indexing::None) {
        return all;
    }
    if (opcode.command == Command::Resize) { // Each sample reads the inputs on both its sides.
        const auto axis = [](ViewAxis along, const IntegerSettings::Sampling& s) {
            return AxisRule{along, s.step, s.unit, s.offset, s.unit + 1};
        };
        return {axis(ViewAxis::Rows, detail.sampling[0]),
                axis(ViewAxis::Columns, detail.sampling[1])};
    }
    return index == 0 ? InputRule{.columns = all.columns, .channels = all.channels} : all;
}

/// States what the planner cannot tell from a task's kind.
void describe_reads(Task& task) {
    const Detail& detail = detail_of(task);
    const Stage& first = detail.stages[0];
    const bool is_own = task.kind == TaskKind::Other,
               is_moved = detail.indexing != Variant::Indexing::None;
    if (is_own || detail.stages.size() > 1) {
        const size_t own_inputs =
            is_moved ? task.inputs.size()
                     : std::ranges::count(first.operands, Operand::From::Input, &Operand::from);
        std::vector<InputRule> reads;
        for (size_t index = 0; index < task.inputs.size(); ++index) {
            const Shape4& shape = task.inputs[index].shape;
            const InputRule any;
            const InputRule broadcast{shape.h == 1 ? whole_axis(1) : any.rows, whole_axis(shape.w),
                                      shape.c == 1 ? whole_axis(1) : any.channels};
            reads.push_back(index >= own_inputs ? broadcast
                            : is_own            ? own_rule(task, index)
                                                : rule_of(task, index));
        }
        task.reads = std::move(reads);
        task.allows_in_place = first.opcode.is_elementwise() && !is_moved;
    }
    task.allows_strips = task.allows_strips && !is_moved && !detail.transposes;
    if (is_moved) {
        task.operation = detail.indexing == Variant::Indexing::Gather ? "gather" : "scatter";
        task.row_granule = 0;
    } else if (detail.opcode || detail.stages.size() > 1) {
        for (const Stage& stage : detail.stages) {
            task.operation +=
                (task.operation.empty() ? "" : ", ") + std::string(name_of(stage.opcode));
        }
    }
}

class U85Architecture final : public EthosArchitecture {
public:
    explicit U85Architecture(const Settings& settings)
        : U85Architecture(settings, accelerator_for(settings, accelerators())) {}

    void describe(const Task& task, Job& job) const override {
        const Detail& detail = detail_of(task);
        const Access& output = job.output;
        JobData data{.step_count = 0,
                     .transpose = transposition_of(detail),
                     .reverse = reversal_of(detail, output.shape.h, output.shape.w, output.stride_y,
                                            output.stride_x),
                     .fast_bits = detail.fast_bits,
                     .may_be_sparse = detail.may_be_sparse,
                     .resize_unit = static_cast<uint16_t>(detail.sampling[1].unit),
                     .resize_step = static_cast<uint16_t>(detail.sampling[1].step)};
        for (const Stage& stage : detail.stages) {
            data.steps[data.step_count++] = {detail.indexing == Variant::Indexing::None
                                                 ? mode_of(stage.opcode)
                                                 : JobMode::Transfer,
                                             static_cast<uint8_t>(size_of(stage.operands[0].type)),
                                             static_cast<uint8_t>(size_of(stage.type))};
        }
        set_data(job, data);
        describe_constants(task, job);
        job.accumulator_bits = detail.accumulator_bits;
        job.table = !arithmetic_of(task).table.empty();
        job.operations =
            data.mode() == JobMode::MatrixProduct ? output.shape.elements() * job.input.shape.c : 0;
        job.overlap_blocks = task.kind == TaskKind::Other ? 0 : job.overlap_blocks;
    }

    [[nodiscard]] std::vector<Block> blocks(const Job& job) const override {
        return candidate_blocks(accelerator_, job,
                                target().memory.weight_port().clock_scale * beat_bytes);
    }
    [[nodiscard]] std::string refuse_block(const Job& job) const override {
        return ethos_u85::refuse_block(accelerator_, job);
    }

private:
    U85Architecture(const Settings& settings, const Accelerator& accelerator)
        : EthosArchitecture(settings, chip_of(accelerator), packer_of(accelerator)),
          accelerator_(accelerator), abilities_{settings.options.flag("chains"),
                                                settings.options.flag("fast_weights"),
                                                settings.options.flag("sparse_weights")} {}

    [[nodiscard]] Dialect dialect() const override { return dialect_of(accelerator_, abilities_); }

    void amend(Lowering& lowering) const override {
        Workload& workload = lowering.workload;
        for (Task& task : workload.tasks) {
            if (!task.on_npu()) {
                continue;
            }
            describe_reads(task);
            // The DMA knows no bricks, and channels are reversed only into NHWC.
            const bool is_moved = detail_of(task).indexing != Variant::Indexing::None;
            workload.buffers[task.output().buffer].may_be_bricks &=
                !is_moved && !detail_of(task).reverses_depth;
            for (const View& input : task.inputs) {
                workload.buffers[input.buffer].may_be_bricks &= !is_moved;
            }
        }
    }

    const Accelerator& accelerator_;
    Abilities abilities_;
};

} // namespace

void register_architecture(Registry& registry) {
    add_architecture<U85Architecture>(
        registry, family_name, accelerators(),
        {{"chains", true,
          "Let elementwise operations take another operation's results on the chip."},
         {"fast_weights", true, "Use the fast weight decoder where it saves time."},
         {"sparse_weights", true,
          "Use 2:4 sparsity where the weights have it and it saves time."}});
}

} // namespace carina::ethos_u85
