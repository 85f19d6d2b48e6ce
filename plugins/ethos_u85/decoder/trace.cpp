// A command stream as the Trace that performance models price; job_data.hpp says how. Each command
// counts once, whatever the branches.
#include "ethos_u/instruments/trace_builder.hpp"
#include "ethos_u85/decoder/stream_reader.hpp"
#include "ethos_u85/instruments.hpp"
#include "ethos_u85/job_data.hpp"

namespace carina::ethos_u85::decoded {
namespace {

TaskKind kind_of(Opcode opcode) {
    using code::Elementwise, code::Pool;
    using Kind = std::pair<Opcode, TaskKind>;
    static constexpr Kind kinds[] = {{code::Conv::WeightStream, TaskKind::Convolution},
                                     {depthwise_opcode, TaskKind::Depthwise},
                                     {Pool::Max, TaskKind::MaxPool},
                                     {Pool::Average, TaskKind::AveragePool},
                                     {Pool::Sum, TaskKind::AveragePool},
                                     {Pool::ReduceSum, TaskKind::ReduceSum},
                                     {Elementwise::Mul, TaskKind::Multiply},
                                     {Elementwise::Add, TaskKind::Add},
                                     {Elementwise::Sub, TaskKind::Subtract},
                                     {Elementwise::Min, TaskKind::Minimum},
                                     {Elementwise::Max, TaskKind::Maximum},
                                     {Elementwise::Shr, TaskKind::ShiftRight},
                                     {Elementwise::Shl, TaskKind::ShiftLeft},
                                     {Elementwise::LeakyRelu, TaskKind::LeakyRelu},
                                     {Elementwise::Abs, TaskKind::Abs},
                                     {Elementwise::Clz, TaskKind::CountLeadingZeros}};
    const auto* found = std::ranges::find(kinds, opcode, &Kind::first);
    return found == std::end(kinds) ? TaskKind::Other : found->second;
}

/// Gathers the operations of a chain, or the one that is alone, into a Job.
class JobMaker {
public:
    /// The Job, if `kernel` ends it.
    std::optional<Job> add(const KernelOperation& kernel) {
        if (data_.step_count == 0) {
            begin(kernel);
        }
        const int input_bytes = (kernel.ifm.exists() ? kernel.ifm : kernel.ifm2).element_bytes;
        data_.steps[data_.step_count++] = {mode_of(kernel.opcode),
                                           static_cast<uint8_t>(input_bytes),
                                           static_cast<uint8_t>(kernel.ofm.element_bytes)};
        job_.table |= kernel.activation != code::Activation::None;
        for (const Operand* operand : {&kernel.ifm, &kernel.ifm2}) {
            if (operand->in_memory()) {
                add_input(access_of(*operand));
            }
        }
        if (kernel.ofm.is_chained() && data_.step_count < max_chain_operations) {
            return std::nullopt;
        }
        job_.output = access_of(kernel.ofm);
        data_.transpose = kernel.transpose;
        data_.reverse = kernel.reverse;
        set_data(job_, std::exchange(data_, {.step_count = 0}));
        return std::move(job_);
    }

private:
    void begin(const KernelOperation& kernel) {
        const BlockOrder order{kernel.micro_block, kernel.part_kernel_first, kernel.fast_weights,
                               kernel.sparse_weights};
        job_ = {.kind = kind_of(kernel.opcode),
                .kernel = kernel_of(kernel),
                .block = {kernel.block.h, kernel.block.w, kernel.block.c, order.number()},
                .weight_memory = memory_of(kernel.weights[0].region),
                .scale_memory = memory_of(kernel.scales.region),
                .scale_bytes = kernel.scales.length,
                .accumulator_bits = kernel.accumulator_bits,
                .overlap_blocks = kernel.block_dependency,
                .weight_region = region::to_host(kernel.weights[0].region),
                .scale_region = region::to_host(kernel.scales.region)};
        for (const Extent& stream : kernel.weights) {
            job_.weight_bytes += stream.length;
        }
        if (job_.kind == TaskKind::Other) {
            job_.operation = name_of(kernel.opcode);
        }
        if (kernel.opcode.is(code::Conv::Ifm2Weights)) {
            job_.operations = kernel.size.elements() * kernel.ifm.depth;
        }
        data_.start = kernel.start;
        data_.keeps_accumulators = kernel.keeps_accumulators;
        inputs_ = 0;
    }

    void add_input(const Access& access) {
        if (inputs_ == 0) {
            job_.input = access;
        } else if (inputs_ == 1) {
            job_.second = access;
        } else {
            job_.more_inputs.push_back(access);
        }
        ++inputs_;
    }

    Job job_;
    JobData data_{.step_count = 0};
    int inputs_ = 0;
};

Transfer transfer_of(const DmaOperation& dma) {
    constexpr int64_t longest_row = int64_t{1} << 31; // No region is larger.
    const int64_t row = std::min(dma.source.first.length, longest_row);
    return {.from = memory_of(dma.source.first.region),
            .to = dma.to_tables ? Memory::Internal : memory_of(dma.destination.first.region),
            .size_bytes = row * dma.rows * dma.planes,
            .piece_bytes = dma.is_plain() ? 0 : row,
            .from_region = region::to_host(dma.source.first.region),
            .to_region = dma.to_tables ? 0 : region::to_host(dma.destination.first.region)};
}

} // namespace

Trace trace_of(const Call& call) {
    const Payload payload = unwrap(call);
    TraceBuilder trace(payload.stream.size());
    Findings findings;
    StreamReader reader(payload, findings);
    JobMaker jobs;
    while (const Operation* operation = reader.next()) {
        const int64_t offset = operation->offset;
        if (const auto* kernel = std::get_if<KernelOperation>(&operation->what)) {
            trace.count_work(offset, *kernel, kernel->size.elements(),
                             kernel->opcode.sums_depth() ? kernel->ifm.depth : 1);
            if (std::optional<Job> job = jobs.add(*kernel)) {
                trace.add(offset, {std::move(*job)});
            }
        } else if (const auto* dma = std::get_if<DmaOperation>(&operation->what)) {
            trace.add(offset, {transfer_of(*dma)});
        } else if (const auto* wait = std::get_if<WaitOperation>(&operation->what)) {
            trace.add(offset, {Wait{wait->for_dma, wait->remaining}});
        }
    }
    findings.refuse(Rule::BadCommand);
    return std::move(trace).finish();
}

} // namespace carina::ethos_u85::decoded
