#include "plan/pricing.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <bit>
#include <limits>
#include <map>

namespace carina {
namespace {

/// Tasks with equal weights must pack them for equal blocks to store them once. Tuned: smaller
/// weights are not worth a worse block.
constexpr int64_t least_shared_bytes = 256;
/// Of two blocks that take as long, the one that leaves a port freer lets transfers run sooner. So
/// a cycle of each port's time counts as this share of a cycle. Tuned; the second port is scarcer.
constexpr std::array<double, 2> port_weights{0.02, 0.2};

/// The job before is not known here, and often shares rows or internal buffers with this one. So
/// only a job of at least so many blocks is taken to overlap it, and by one block. Tuned.
constexpr int64_t least_blocks_to_overlap = 4;

Access access_for(const Usage& usage, const Schedule& choices, const View& view) {
    const Buffer& buffer = usage.workload.buffers[view.buffer];
    Access access{memory_of(usage, choices, view.buffer),
                  layout_of(usage, choices, view.buffer),
                  size_of(view.type),
                  view.shape,
                  view.stride_y,
                  view.stride_x};
    if (access.layout == Layout::Bricks) {
        access.stride_y = std::max<int64_t>(view.stride_y / buffer.row_bytes(), 1) *
                          row_bytes_of(usage, view.buffer, Layout::Bricks);
        access.stride_x = int64_t{usage.target.chip.brick_depth} * access.element_bytes;
    }
    return access;
}

/// A stripe of that height from the middle of the task, where no padding makes it cheaper.
Step typical_step(const Task& task, TaskId id, int rows, int depth) {
    const int height = task.output().shape.h;
    const int granule = std::max(task.row_granule, 1);
    const int first = (height - rows) / 2 / granule * granule;
    return {.task = id, .rows = {first, first + rows}, .channels = {0, depth}};
}

/// The top three bits: sizes that are nearly equal get the same block.
int32_t coarse(int64_t size) {
    const int shift =
        std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(size))) - 3, 0);
    return static_cast<int32_t>(size >> shift) + 8 * shift;
}

int32_t place_code(Memory memory, Layout layout) {
    return static_cast<int32_t>(index_of(memory) * 2 + index_of(layout));
}

} // namespace

Pricer::Pricer(const PlanInputs& inputs, const Usage& usage)
    : inputs_(inputs), usage_(usage),
      transfers_in_flight_(inputs.guide.issue().transfers_in_flight),
      first_sharer_(inputs.workload.tasks.size()), prices_(inputs.workload.tasks.size()) {
    constexpr int64_t sample_bytes = 1 << 16; // So long that its start hardly counts.
    const auto cycles = [&](int64_t size) {
        return inputs.guide.cost(Transfer{Memory::Constants, Memory::Internal, size})
            .port_cycles[inputs.target.memory.port_index(Memory::Constants)];
    };
    cycles_per_byte_ = cycles(sample_bytes) / sample_bytes;
    neutral_.tasks.assign(inputs.workload.tasks.size(), {.staged = true});
    neutral_.buffers.resize(inputs.workload.buffers.size());
    find_sharers();
}

void Pricer::find_sharers() {
    const Workload& workload = inputs_.workload;
    std::map<std::array<int32_t, 6>, std::vector<TaskId>> by_weights;
    for (const TaskId id : workload.tasks.ids()) {
        if (!workload.tasks[id].on_npu()) {
            continue;
        }
        const int depth = workload.tasks[id].output().shape.c;
        const Block any{1, 1, inputs_.target.chip.brick_depth};
        for (const ConstantNeed& need :
             inputs_.architecture.constants(workload, id, any, {0, depth})) {
            if (need.role == ConstantRole::Weights && need.estimated_bytes >= least_shared_bytes) {
                by_weights[need.key].push_back(id);
            }
        }
    }
    for (auto& [key, tasks] : by_weights) {
        if (tasks.size() > 1) {
            for (const TaskId id : tasks) {
                first_sharer_[id] = tasks.front();
            }
            sharers_.push_back(std::move(tasks));
        }
    }
}

Job Pricer::job_for(const Schedule& choices, const Step& step) const {
    const Task& task = usage_.workload.tasks[step.task];
    const int slice = step.channels.begin / slice_depth_of(task, choices.tasks[step.task]);
    const auto memory = [&](ConstantRole role, int of_slice) {
        return load_of(usage_, choices, step.task, role, of_slice).mode == LoadMode::Direct
                   ? Memory::Constants
                   : usage_.target.memory.sram();
    };
    const auto input = [&](size_t index) {
        Access access = access_for(usage_, choices, input_of(task, index, step));
        if (access.memory == Memory::Constants) {
            access.memory = memory(ConstantRole::Operand, 0);
        }
        return access;
    };
    Job job{.kind = task.kind,
            .kernel = task.kernel,
            .input = input(0),
            .output = access_for(usage_, choices, output_of(task, step))};
    job.kernel.pad_top = reach_y(task.kernel, task.inputs[0].shape.h, step.rows).pad_before;
    if (task.inputs.size() > 1) {
        job.second = input(1);
    }
    for (size_t index = 2; index < task.inputs.size(); ++index) {
        job.more_inputs.push_back(input(index));
    }
    job.operation = task.operation;
    job.weight_memory = memory(ConstantRole::Weights, slice);
    job.scale_memory =
        first_sharer_[step.task] ? memory(ConstantRole::Scales, slice) : job.weight_memory;
    return job;
}

void Pricer::set_block(const Task& task, const Block& block, Job& job) const {
    const Shape4& shape = job.output.shape;
    const int64_t blocks = int64_t{divide_up(shape.h, block.height)} *
                           divide_up(shape.w, block.width) * divide_up(shape.c, block.depth);
    job.block = block;
    job.overlap_blocks = blocks >= least_blocks_to_overlap ? 1 : 0;
    inputs_.architecture.describe(task, job);
}

// A block is kept beside the best only if it could win where the best collides with its neighbours.
std::vector<BlockOption> Pricer::rank(const Task& task, Job& job,
                                      const std::vector<Block>& blocks) const {
    const auto score_of = [&](const Cost& cost) {
        return cost.cycles + cost.port_cycles[0] * port_weights[0] +
               cost.port_cycles[1] * port_weights[1];
    };
    std::vector<Cost> batch;
    if (inputs_.guide.prefers_batches()) {
        std::vector<Job> jobs(blocks.size(), job);
        for (size_t i = 0; i < blocks.size(); ++i) {
            set_block(task, blocks[i], jobs[i]);
        }
        batch = inputs_.guide.costs(jobs);
    }
    std::vector<BlockOption> options;
    for (size_t i = 0; i < blocks.size(); ++i) {
        set_block(task, blocks[i], job);
        const double cycles = score_of(batch.empty() ? inputs_.guide.cost(job) : batch[i]);
        const auto alike = std::ranges::find_if(options, [&](const BlockOption& other) {
            return other.job.input_buffers_end == job.input_buffers_end &&
                   other.job.accumulators_start == job.accumulators_start;
        });
        if (alike == options.end()) {
            options.push_back({job, cycles});
        } else if (cycles < alike->score) {
            *alike = {job, cycles};
        }
    }
    std::ranges::stable_sort(options, {}, &BlockOption::score);
    for (size_t i = 0; i < options.size(); ++i) {
        if (i > 0 && options[i].score >= options[0].score + options[0].drain_cycles) {
            options.resize(i);
            break;
        }
        job = options[i].job;
        job.overlap_blocks = 0;
        options[i].drain_cycles = score_of(inputs_.guide.cost(job)) - options[i].score;
    }
    return options;
}

const std::vector<BlockOption>& Pricer::best_blocks(const Task& task, Job job,
                                                    const std::optional<Block>& packed_like) {
    set_block(task, {1, 1, usage_.target.chip.brick_depth}, job);
    const Kernel& k = job.kernel;
    const Access second = job.second.value_or(Access{.shape = {0, 0, 0, 0}});
    const Block like = packed_like.value_or(Block{});
    const auto code = [](const Access& access) {
        return place_code(access.memory, access.layout) * 8 + access.element_bytes;
    };
    const auto flags = job.accumulator_bits * 8 + (job.table ? 4 : 0) + (job.clamps ? 2 : 0) +
                       (job.wide_scaling ? 1 : 0);
    // clang-format off
    Key<40> key{
        static_cast<int32_t>(job.kind), flags, k.height, k.width, k.stride_y * 8 + k.stride_x,
        k.dilation_y * 8 + k.dilation_x, k.pad_top, k.pad_left, static_cast<int32_t>(k.upscale),
        code(job.input), job.input.shape.h, job.input.shape.w, job.input.shape.c,
        static_cast<int32_t>(job.input.stride_x),
        code(second), second.shape.h, second.shape.w, second.shape.c,
        static_cast<int32_t>(second.stride_x),
        code(job.output), job.output.shape.h, job.output.shape.w, job.output.shape.c,
        static_cast<int32_t>(job.output.stride_x),
        static_cast<int32_t>(job.weight_memory), static_cast<int32_t>(job.scale_memory),
        coarse(job.weight_bytes), like.depth, like.order, static_cast<int32_t>(job.operations)};
    // clang-format on
    std::ranges::copy(job.chip_data, key.end() - job.chip_data.size());
    for (const Access& more : job.more_inputs) {
        key[31] = static_cast<int32_t>(static_cast<uint32_t>(key[31]) * 67 + code(more));
    }
    if (const auto found = blocks_.find(key); found != blocks_.end()) {
        return found->second;
    }
    std::vector<Block> blocks = inputs_.architecture.blocks(job);
    const auto unlike = [&](const Block& b) {
        return b.depth != like.depth || b.order != like.order;
    };
    if (packed_like && !std::ranges::all_of(blocks, unlike)) {
        std::erase_if(blocks, unlike);
    }
    if (blocks.empty()) {
        throw Error(fmt::format("the architecture offers no block for task {}", task.id));
    }
    return blocks_[key] = rank(task, job, blocks);
}

std::vector<BlockOption> Pricer::blocks_for(const Schedule& choices, TaskId id, int rows) {
    const Task& task = usage_.workload.tasks[id];
    const TaskChoice& choice = choices.tasks[id];
    const int depth = slice_depth_of(task, choice);
    Job job = job_for(choices, typical_step(task, id, rows, depth));
    if (const std::optional<Block>& block = choice.block) {
        std::string reason = "its sizes must be positive";
        if (block->height > 0 && block->width > 0 && block->depth > 0) {
            set_block(task, {1, 1, usage_.target.chip.brick_depth}, job);
            job.block = *block;
            reason = inputs_.architecture.refuse_block(job);
        }
        if (!reason.empty()) {
            throw ScheduleError(fmt::format("task {} cannot have a block of {}x{}x{}: {}", task.id,
                                            block->height, block->width, block->depth, reason));
        }
        return rank(task, job, {*block});
    }
    std::optional<Block> packed_like;
    if (const std::optional<TaskId> first = first_sharer_[id]) {
        const Task& leader = usage_.workload.tasks[*first];
        const Step step = typical_step(leader, *first, leader.output().shape.h, depth);
        packed_like = best_blocks(leader, job_for(neutral_, step), std::nullopt)[0].job.block;
    }
    return best_blocks(task, job, packed_like);
}

std::vector<Block> Pricer::legal_blocks(const Schedule& choices, TaskId id) const {
    const Task& task = usage_.workload.tasks[id];
    if (!task.on_npu()) {
        return {};
    }
    Step step = typical_step(task, id, stripe_rows_of(task, choices.tasks[id]),
                             slice_depth_of(task, choices.tasks[id]));
    step.block = {1, 1, usage_.target.chip.brick_depth};
    return inputs_.architecture.blocks(job_of(choices, step));
}

Job Pricer::job_of(const Schedule& choices, const Step& step) const {
    Job job = job_for(choices, step);
    set_block(usage_.workload.tasks[step.task], step.block, job);
    return job;
}

StepCost Pricer::step_cost(const Schedule& choices, const Step& step, bool repeats) const {
    const Cost cost = inputs_.guide.cost(job_of(choices, step));
    const Chip& chip = usage_.target.chip;
    const double port_cycles =
        cost.port_cycles[usage_.target.memory.port_index(Memory::Constants)] +
        command_cycles_per_byte() * (repeats ? chip.repeat_command_bytes : chip.job_command_bytes);
    return {std::max(cost.cycles, port_cycles), port_cycles};
}

Cost Pricer::transfer_cost(const Transfer& transfer) const {
    Cost cost = inputs_.guide.cost(transfer);
    const double flowing =
        std::min(cost.cycles, cycles_per_byte_ * static_cast<double>(transfer.size_bytes));
    cost.cycles = flowing + (cost.cycles - flowing) / transfers_in_flight_;
    return cost;
}

double Pricer::transfer_cycles(const Transfer& transfer) const {
    return transfer_cost(transfer).cycles +
           command_cycles_per_byte() * usage_.target.chip.transfer_command_bytes;
}

void Pricer::add_constants(const Schedule& choices, TaskId id, bool grouped, TaskCost& cost) const {
    const Task& task = usage_.workload.tasks[id];
    const int depth = task.output().shape.c;
    const int slice_depth = slice_depth_of(task, choices.tasks[id]);
    const Memory sram = usage_.target.memory.sram();
    std::vector<ConstantNeed> first;
    for (int slice = 0; slice * slice_depth < depth; ++slice) {
        const Range channels{slice * slice_depth, std::min(depth, (slice + 1) * slice_depth)};
        int64_t slice_bytes = 0;
        std::vector<ConstantNeed> needs =
            inputs_.architecture.constants(usage_.workload, id, cost.block, channels);
        for (const ConstantNeed& need : needs) {
            const auto same = [&](const ConstantNeed& other) {
                return other.role == need.role && other.key == need.key;
            };
            if (std::ranges::any_of(first, same)) {
                continue;
            }
            const LoadMode mode = load_of(usage_, choices, id, need.role, slice).mode;
            cost.constant_bytes += need.estimated_bytes;
            if (mode == LoadMode::Staged) {
                slice_bytes += need.estimated_bytes;
                cost.transfer_cycles +=
                    transfer_cycles({Memory::Constants, sram, need.estimated_bytes});
            }
            if (need.role == ConstantRole::Table) {
                const bool direct = mode == LoadMode::Direct;
                const bool reloads = grouped && !usage_.target.chip.keeps_tables;
                const double cycles = transfer_cycles({direct ? Memory::Constants : sram,
                                                       Memory::Internal, need.estimated_bytes}) *
                                      (reloads ? cost.jobs : 1);
                cost.cycles += usage_.target.chip.keeps_tables ? 0 : cycles;
                cost.port_cycles += direct ? cycles : 0;
            }
        }
        if (slice == 0) {
            first = std::move(needs);
        }
        cost.staged_bytes += slice_bytes;
        cost.slice_bytes = std::max(cost.slice_bytes, slice_bytes);
    }
}

TaskCost Pricer::compute_price(const Schedule& choices, TaskId id, bool grouped) {
    const Task& task = usage_.workload.tasks[id];
    const Shape4& shape = task.output().shape;
    const int rows = stripe_rows_of(task, choices.tasks[id]);
    const int depth = slice_depth_of(task, choices.tasks[id]);
    TaskCost cost{.block = blocks_for(choices, id, rows)[0].job.block};
    // Whole slices cost the same, unless some have loads of their own.
    const int alike = choices.tasks[id].loads.empty() ? shape.c / depth : 1;
    for (int channel = 0; channel < shape.c; channel += alike * depth) {
        const int width = std::min(depth, shape.c - channel);
        for (const auto& [height, stripes] :
             {std::pair{rows, shape.h / rows}, {shape.h % rows, 1}}) {
            if (height > 0) {
                Step step = typical_step(task, id, height, width);
                step.channels = {channel, channel + width};
                step.block = cost.block;
                const int count = shape.n * stripes * (width == depth ? alike : 1);
                const bool repeats = !grouped && (count > 1 || cost.jobs > 0);
                const StepCost each = step_cost(choices, step, repeats);
                cost.jobs += count;
                cost.cycles += each.cycles * count;
                cost.port_cycles += each.port_cycles * count;
            }
        }
    }
    add_constants(choices, id, grouped, cost);
    return cost;
}

TaskCost Pricer::price(const Schedule& choices, TaskId id, bool grouped) {
    const Task& task = usage_.workload.tasks[id];
    if (!task.on_npu()) {
        return {};
    }
    const TaskChoice& choice = choices.tasks[id];
    int32_t places = (grouped ? 2 : 0) + (choice.staged ? 1 : 0);
    for (const Touch& touch : usage_.of_task[id]) {
        const BufferId buffer = touch.view->buffer;
        places = places * 8 +
                 place_code(memory_of(usage_, choices, buffer), layout_of(usage_, choices, buffer));
    }
    uint32_t loads = 0;
    for (const Load& load : choice.loads) {
        loads = loads * 1'000'003U + static_cast<uint32_t>(load.slice) * 16U +
                static_cast<uint32_t>(index_of(load.role) * 4 + index_of(load.mode)) + 1U;
    }
    const Block block = choice.block.value_or(Block{});
    const Key<8> key{
        choice.stripe_rows, choice.slice_depth, places,      static_cast<int32_t>(loads),
        block.height,       block.width,        block.depth, block.order};
    auto& [keys, costs] = prices_[id];
    // Most keys differ in their first words, and comparing whole arrays calls `memcmp`.
    const auto is_key = [&](const Key<8>& other) {
        return other[0] == key[0] && other[1] == key[1] && other[2] == key[2] && other == key;
    };
    const auto index = static_cast<size_t>(std::ranges::find_if(keys, is_key) - keys.begin());
    if (index == keys.size()) {
        costs.push_back(compute_price(choices, id, grouped));
        keys.push_back(key);
    }
    return costs[index];
}

} // namespace carina
