// Every question to the guiding performance model is built here, from the Schedule's choices.
#pragma once

#include "plan/usage.hpp"

#include <unordered_map>

namespace carina {

struct StepCost {
    double cycles = 0;
    double port_cycles = 0; ///< On the port of the constants, commands included.
};

/// A block that is the best of those with its layout of the chip's internal memory.
struct BlockOption {
    Job job;          ///< A typical one of its task, with the block.
    double score = 0; ///< Cycles for one job, with a charge for the ports that it keeps busy.
    double drain_cycles = 0; ///< More, if it can overlap with neither of its neighbours.
};

class Pricer {
public:
    Pricer(const PlanInputs& inputs, const Usage& usage);

    /// For stripes of at most `rows`: the chosen block, checked, or else a few, the best first.
    std::vector<BlockOption> blocks_for(const Schedule& choices, TaskId task, int rows);
    /// All that the architecture offers for the task's stripes and slices.
    [[nodiscard]] std::vector<Block> legal_blocks(const Schedule& choices, TaskId task) const;
    /// The step, with its block, as the guide is asked about it.
    [[nodiscard]] Job job_of(const Schedule& choices, const Step& step) const;
    [[nodiscard]] double transfer_cycles_per_byte() const { return cycles_per_byte_; }
    /// For how long a byte of commands keeps the port of the constants busy.
    [[nodiscard]] double command_cycles_per_byte() const {
        return usage_.target.memory.resident_commands ? 0 : cycles_per_byte_;
    }
    /// By the guide, for one of a series: those in flight together wait out their latencies
    /// together.
    [[nodiscard]] Cost transfer_cost(const Transfer& transfer) const;
    /// The same with its commands.
    [[nodiscard]] double transfer_cycles(const Transfer& transfer) const;
    TaskCost price(const Schedule& choices, TaskId task, bool grouped);

    [[nodiscard]] const std::vector<std::vector<TaskId>>& weight_sharers() const {
        return sharers_;
    }

private:
    template <size_t N> using Key = std::array<int32_t, N>;
    struct Hash {
        template <size_t N> size_t operator()(const Key<N>& key) const {
            return std::hash<std::string_view>{}(
                {reinterpret_cast<const char*>(key.data()), sizeof(key)});
        }
    };

    void find_sharers();
    /// `repeats`: the job before it is of the same task.
    [[nodiscard]] StepCost step_cost(const Schedule& choices, const Step& step, bool repeats) const;
    [[nodiscard]] Job job_for(const Schedule& choices, const Step& step) const;
    void set_block(const Task& task, const Block& block, Job& job) const;
    const std::vector<BlockOption>& best_blocks(const Task& task, Job job,
                                                const std::optional<Block>& packed_like);
    [[nodiscard]] std::vector<BlockOption> rank(const Task& task, Job& job,
                                                const std::vector<Block>& blocks) const;
    TaskCost compute_price(const Schedule& choices, TaskId id, bool grouped);
    void add_constants(const Schedule& choices, TaskId id, bool grouped, TaskCost& cost) const;

    const PlanInputs& inputs_;
    const Usage& usage_;
    int transfers_in_flight_;
    double cycles_per_byte_ = 0;
    std::vector<std::vector<TaskId>> sharers_;
    /// For a task that shares its weights, the first task that has them.
    IdVector<TaskId, std::optional<TaskId>> first_sharer_;
    Schedule neutral_; ///< The choices under which a first sharer's block is found.
    std::unordered_map<Key<40>, std::vector<BlockOption>, Hash> blocks_;
    struct Prices {
        std::vector<Key<8>> keys;
        std::vector<TaskCost> costs;
    };
    IdVector<TaskId, Prices> prices_;
};

} // namespace carina
