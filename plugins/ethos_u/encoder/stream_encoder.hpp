// The hardware tracks no addresses: kernels and transfers run side by side until a wait holds the
// commands back. So the stream keeps what each unit may still be doing (two kernels, and one to
// four transfers), and before each command waits for the newest of those that conflicts with it.
#pragma once

#include "ethos_u/encoder/command_set.hpp"
#include "ethos_u/encoder/footprint.hpp"
#include "ethos_u/encoder/table_slots.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace carina::ethos_u::encoder {

struct CommandStream {
    Versions words;
    std::vector<TaskId> tasks; ///< Behind each operation and transfer.
};

struct StreamOptions {
    int most_block_dependency = 0;
    bool proven_only = false; ///< A wait for a transfer is then one for all transfers.
};

constexpr size_t kernels_in_flight = 2;
constexpr int64_t small_transfer_beats = 32; ///< About as long as starting a transfer takes.

struct RunningKernel {
    const Operation* op = nullptr;
    Place table_banks; ///< The part of them that it reads, or uses for its buffers.
};

inline bool streams_meet(const Streams& streams, const Place& place) {
    return std::ranges::any_of(streams.of_core, [&](const Stream& stream) {
        return place.meets({streams.region, {stream.offset, stream.offset + stream.size_bytes}});
    });
}

inline bool conflicts(const RunningKernel& kernel, const Dma& dma) {
    const Operation& op = *kernel.op;
    const auto meets = [](const FeatureMap& map, const Place& place) {
        return map.region == place.region &&
               Footprint(map, whole(map)).meets(place.region, place.bytes);
    };
    return kernel.table_banks.meets(dma.to) || streams_meet(op.weights, dma.to) ||
           streams_meet(op.scales, dma.to) || meets(op.input, dma.to) ||
           (op.second && meets(*op.second, dma.to)) || (op.third && meets(*op.third, dma.to)) ||
           meets(op.output, dma.to) || meets(op.output, dma.indices) || meets(op.output, dma.from);
}

inline bool conflicts(const Dma& a, const Dma& b) {
    return a.to.meets(b.to) || a.to.meets(b.from) || a.from.meets(b.to) || a.to.meets(b.indices) ||
           a.indices.meets(b.to);
}

/// `Commands` is a chip's `CommandSet`. The steps are jobs and transfers.
template <class Commands> class StreamEncoder {
    using Command = typename Commands::Command;

public:
    StreamEncoder(Commands commands, const Chip& chip, const Workload& workload,
                  const Program& program, std::span<const Step> steps, StreamOptions options)
        : commands_(std::move(commands)), out_(commands_.writer()), chip_(chip),
          workload_(workload), program_(program), steps_(steps), options_(options) {
        for (const Step& step : steps) {
            first_operation_.push_back(operations_.size());
            if (step.kind == StepKind::Job) {
                add_operations(workload, program, step, operations_);
            }
        }
        first_operation_.push_back(operations_.size());
        next_table_use_.resize(operations_.size());
        std::map<ConstantId, int> next;
        for (size_t i = operations_.size(); i-- > 0;) {
            if (const auto& table = operations_[i].table) {
                int& use = next.try_emplace(table->constant, INT32_MAX).first->second;
                next_table_use_[i] = std::exchange(use, static_cast<int>(i));
            }
        }
    }

    CommandStream run() {
        for (size_t i = 0; i < steps_.size(); ++i) {
            if (steps_[i].kind == StepKind::Transfer) {
                i = start_transfer(i);
                continue;
            }
            for (size_t op = first_operation_[i]; op < first_operation_[i + 1]; ++op) {
                start(op);
            }
            load_next_table_early(i);
        }
        out_.issue(Command::Stop, code::stop_mask);
        return {out_.finish(), std::move(tasks_)};
    }

private:
    [[nodiscard]] TaskId task_of(const Operation& op) const {
        return static_cast<TaskId>(op.task - workload_.tasks.data());
    }

    [[nodiscard]] Place place_of(const ConstantAddress& address) const {
        const size_t size = program_.constants[address.constant].packed.bytes.size();
        return {region_of(address), {address.offset, address.offset + static_cast<int64_t>(size)}};
    }

    [[nodiscard]] Place slots_from(int slot, int64_t size_bytes) const {
        const int64_t begin = commands_.table_base() + int64_t{slot} * table_slot_bytes;
        return {region::internal, {begin, begin + size_bytes}};
    }

    /// Waits for the newest of `running` that conflicts, and so for all before it.
    template <class Running, class Conflicts>
    void wait(Command command, std::vector<Running>& running, Conflicts conflicts_with) {
        auto newest = std::find_if(running.rbegin(), running.rend(), conflicts_with);
        if (newest != running.rend()) {
            newest =
                command == Command::DmaWait && options_.proven_only ? running.rbegin() : newest;
            out_.issue(command, static_cast<uint32_t>(newest - running.rbegin()));
            running.erase(running.begin(), newest.base());
        }
    }

    void start(const Dma& dma, TaskId task) {
        commands_.set_registers(dma);
        wait(Command::KernelWait, kernels_,
             [&](const RunningKernel& k) { return conflicts(k, dma); });
        if (chip_.transfers_in_flight > 1) {
            wait(Command::DmaWait, dmas_, [&](const Dma& other) { return conflicts(other, dma); });
        }
        out_.issue(Command::DmaStart);
        dmas_.push_back(dma);
        if (std::ssize(dmas_) > chip_.transfers_in_flight) {
            dmas_.erase(dmas_.begin());
        }
        tasks_.push_back(task);
    }

    [[nodiscard]] Dma dma_of(const Step& transfer) const {
        const ConstantAddress& copy = transfer.constants.front();
        const int64_t stored = program_.constants[copy.constant].offset;
        return {place_of({copy.constant, Memory::Constants, stored}), place_of(copy)};
    }

    [[nodiscard]] bool is_transfer(size_t step) const {
        return step < steps_.size() && steps_[step].kind == StepKind::Transfer;
    }

    /// Joins on the transfers that continue it, and gives the step of the last. That delays no job
    /// if they are small, or if the queue has to get past them before the next job anyway.
    size_t start_transfer(size_t step) {
        const auto in_flight = static_cast<size_t>(chip_.transfers_in_flight);
        const TaskId task = steps_[step].task;
        Dma dma = dma_of(steps_[step]);
        for (; is_transfer(step + 1); ++step) {
            const Dma next = dma_of(steps_[step + 1]);
            const bool queued = is_transfer(step + 2) && is_transfer(step + 1 + in_flight);
            if (next.from.bytes.begin != dma.from.bytes.end || next.to.region != dma.to.region ||
                next.to.bytes.begin != dma.to.bytes.end ||
                !(queued || next.from.bytes.size() <= small_transfer_beats * chip_.beat_bytes)) {
                break;
            }
            dma.from.bytes.end = next.from.bytes.end;
            dma.to.bytes.end = next.to.bytes.end;
        }
        start(dma, task);
        return step;
    }

    int load_table(const Operation& op, const ConstantAddress& table) {
        if (const std::optional<int> slot = tables_.find(table.constant)) {
            return *slot;
        }
        const Place from = place_of(table);
        const int slot = tables_.place(table.constant, from.bytes.size());
        start({from, slots_from(slot, from.bytes.size())}, task_of(op));
        return slot;
    }

    /// A table goes ahead of the transfers before its job, which may be long, unless it is staged
    /// by one of them or would first have to wait for the job just issued.
    void load_next_table_early(size_t step) {
        const size_t next = first_operation_[step + 1];
        if (next == operations_.size() || !operations_[next].table) {
            return;
        }
        const ConstantAddress table = operations_[next].table.value_or(ConstantAddress{});
        for (size_t i = step + 1; steps_[i].kind == StepKind::Transfer; ++i) {
            if (steps_[i].constants.front().constant == table.constant) {
                return;
            }
        }
        const int64_t size = place_of(table).bytes.size();
        const int slot = TableSlots(tables_).place(table.constant, size);
        if (kernels_.empty() || !kernels_.back().table_banks.meets(slots_from(slot, size))) {
            load_table(operations_[next], table);
        }
    }

    void start(size_t index) {
        const Operation& op = operations_[index];
        if (const std::vector<Dma> transfers = commands_.transfers_of(op); !transfers.empty()) {
            for (const Dma& dma : transfers) {
                start(dma, task_of(op));
            }
            return;
        }
        RunningKernel kernel{&op};
        int slot = 0;
        if (op.table) {
            slot = load_table(op, *op.table);
            tables_.use(op.table->constant, static_cast<int>(index), next_table_use_[index]);
            kernel.table_banks = slots_from(slot, place_of(*op.table).bytes.size());
        } else if (!chip_.keeps_tables) {
            tables_.clear();
            kernel.table_banks = slots_from(0, int64_t{table_slot_count} * table_slot_bytes);
        }
        commands_.set_registers(op, slot);
        out_.set(Command::BlockDep, block_dependency_of(op));
        wait(Command::DmaWait, dmas_, [&](const Dma& dma) { return conflicts(kernel, dma); });
        commands_.start(op, slot);
        last_kernel_ = &op;
        kernels_.push_back(kernel);
        if (kernels_.size() > kernels_in_flight) {
            kernels_.erase(kernels_.begin());
        }
        tasks_.push_back(task_of(op));
    }

    [[nodiscard]] int block_dependency_of(const Operation& later) const {
        if (last_kernel_ == nullptr) {
            return 0;
        }
        const Operation& earlier = *last_kernel_;
        const bool destroys_table = !chip_.keeps_tables && earlier.table && !later.table;
        return destroys_table
                   ? 0
                   : commands_.block_dependency(earlier, later, options_.most_block_dependency);
    }

    Commands commands_;
    CommandWriter<Command, typename Commands::LongCommand>& out_;
    const Chip& chip_;
    const Workload& workload_;
    const Program& program_;
    std::span<const Step> steps_;
    StreamOptions options_;
    std::vector<Operation> operations_;
    std::vector<size_t> first_operation_; ///< By step.
    std::vector<int> next_table_use_;     ///< By operation.
    const Operation* last_kernel_ = nullptr;
    TableSlots tables_;
    std::vector<RunningKernel> kernels_;
    std::vector<Dma> dmas_;
    std::vector<TaskId> tasks_;
};

} // namespace carina::ethos_u::encoder
