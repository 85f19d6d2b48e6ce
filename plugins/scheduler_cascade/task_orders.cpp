// Each order comes from list scheduling: of the tasks that are ready, one that frees at least as
// much as it allocates goes first, and otherwise the one of the best rank. Four rankings are
// tried: the model's own order, depth first from the outputs with the branch that needs the most
// memory first (which is optimal for trees) or with the longest branch first (which suits an
// unrolled recurrence), and the shortest way to an output first (which finishes side branches).
#include "task_orders.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace carina::cascade {
namespace {

using Ranks = IdVector<TaskId, int64_t>;

class Orderer {
public:
    explicit Orderer(const Problem& problem)
        : problem_(problem), workload_(problem.workload()), choices_(problem.baseline()),
          successors_(workload_.tasks.size()), buffers_(workload_.tasks.size()) {
        std::vector<TaskId> tasks;
        for (const Group& group : choices_.groups) {
            tasks.push_back(group.tasks.front());
        }
        baseline_ = problem.order(std::move(tasks));
        int call = 0;
        calls_.resize(workload_.tasks.size());
        for (const TaskId id : baseline_.tasks) {
            const int on_cpu = workload_.tasks[id].on_npu() ? 0 : 1;
            calls_[id] = call + on_cpu;
            call += 2 * on_cpu;
            for (const TaskId before : problem.predecessors(id)) {
                successors_[before].push_back(id);
            }
        }
        for (const BufferId buffer : workload_.buffers.ids()) {
            sizes_.push_back(problem.buffer_bytes(buffer, choices_));
            for (const TaskId user : problem.users(buffer)) {
                buffers_[user].push_back(buffer);
            }
        }
    }

    std::vector<Order> run(bool reorder, bool frugal) {
        std::vector<Order> orders{baseline_};
        const bool forks =
            std::ranges::any_of(successors_, [](const auto& s) { return s.size() > 1; });
        const auto sources = std::ranges::count_if(
            baseline_.tasks, [&](TaskId id) { return problem_.predecessors(id).empty(); });
        if (!reorder || (!forks && sources == 1)) {
            return orders;
        }
        std::vector<Ranks> rankings{Ranks(workload_.tasks.size()), depth_first(false),
                                    nearest_end_first()};
        if (frugal) {
            rankings.push_back(depth_first(true));
        }
        for (const Ranks& ranks : rankings) {
            std::vector<TaskId> tasks = list_schedule(ranks);
            if (std::ranges::count(orders, tasks, &Order::tasks) == 0) {
                orders.push_back(problem_.order(std::move(tasks)));
            }
        }
        std::vector<std::tuple<int64_t, int64_t, size_t>> scores;
        for (const Order& order : orders) {
            const std::vector<int64_t> live = problem_.live_bytes(order, choices_, Memory::Arena);
            scores.emplace_back(std::ranges::max(live), std::reduce(live.begin(), live.end()),
                                scores.size());
        }
        std::ranges::sort(scores);
        std::vector<Order> sorted;
        for (const auto& [peak, area, index] : scores) {
            sorted.push_back(std::move(orders[index]));
        }
        return sorted;
    }

private:
    [[nodiscard]] int64_t output_bytes(TaskId id) const {
        const auto& outputs = workload_.tasks[id].outputs;
        return outputs.empty() ? 0 : outputs[0].shape.elements() * size_of(outputs[0].type);
    }

    /// Of the inputs that no other task reads.
    [[nodiscard]] int64_t freed_bytes(TaskId id) const {
        int64_t bytes = 0;
        for (const View& input : workload_.tasks[id].inputs) {
            const std::vector<TaskId>& users = problem_.users(input.buffer);
            const size_t writers = baseline_.lives[input.buffer].begin < 0 ? 0 : 1;
            bytes += users.size() == writers + 1 ? sizes_[input.buffer] : 0;
        }
        return bytes;
    }

    [[nodiscard]] Ranks depth_first(bool longest_first) const {
        Ranks lengths(workload_.tasks.size());
        IdVector<TaskId, int64_t> branch_bytes(
            workload_.tasks.size()); // Its branch's largest buffer.
        std::vector<std::pair<TaskId, bool>> stack;
        for (const TaskId id : baseline_.tasks) {
            branch_bytes[id] = output_bytes(id);
            for (const TaskId before : problem_.predecessors(id)) {
                lengths[id] = std::max(lengths[id], lengths[before] + 1);
                branch_bytes[id] = std::max(
                    branch_bytes[id], successors_[before].size() == 1 ? branch_bytes[before] : 0);
            }
            if (successors_[id].empty()) {
                stack.emplace_back(id, false);
            }
        }
        std::ranges::reverse(stack);
        Ranks ranks(workload_.tasks.size(), -1);
        for (int64_t rank = 0; !stack.empty();) {
            const auto [id, expanded] = stack.back();
            stack.pop_back();
            if (expanded) {
                ranks[id] = rank++;
            } else if (ranks[id] < 0) {
                stack.emplace_back(id, true);
                std::vector<TaskId> before = problem_.predecessors(id);
                std::ranges::reverse(before);
                std::ranges::stable_sort(before, {}, [&](TaskId t) {
                    return longest_first ? std::pair(lengths[t], freed_bytes(t))
                                         : std::pair(branch_bytes[t] - output_bytes(t), int64_t{0});
                });
                for (const TaskId task : before) {
                    stack.emplace_back(task, false);
                }
            }
        }
        return ranks;
    }

    [[nodiscard]] Ranks nearest_end_first() const {
        Ranks ranks(workload_.tasks.size());
        for (auto id = baseline_.tasks.rbegin(); id != baseline_.tasks.rend(); ++id) {
            for (const TaskId next : successors_[*id]) {
                ranks[*id] = std::max(ranks[*id], ranks[next] + 1);
            }
        }
        return ranks;
    }

    [[nodiscard]] std::vector<TaskId> list_schedule(const Ranks& ranks) const {
        IdVector<TaskId, size_t> waiting;
        IdVector<BufferId, size_t> users_left;
        for (const BufferId buffer : workload_.buffers.ids()) {
            users_left.push_back(problem_.users(buffer).size());
        }
        const auto grows = [&](TaskId id) {
            int64_t change = 0;
            for (const BufferId buffer : buffers_[id]) {
                const Range life = baseline_.lives[buffer];
                const bool born =
                    life.begin >= 0 && users_left[buffer] == problem_.users(buffer).size();
                const bool dies =
                    users_left[buffer] == 1 && life.end <= std::ssize(baseline_.tasks);
                change += (born ? sizes_[buffer] : 0) - (dies ? sizes_[buffer] : 0);
            }
            return change > 0;
        };
        std::set<std::tuple<int, bool, int64_t, int>> ready;
        const auto add = [&](TaskId id) {
            ready.emplace(calls_[id], grows(id), ranks[id], baseline_.positions[id]);
        };
        for (const TaskId id : workload_.tasks.ids()) {
            waiting.push_back(problem_.predecessors(id).size());
            if (waiting[id] == 0) {
                add(id);
            }
        }
        std::vector<TaskId> tasks;
        while (!ready.empty()) {
            const int position = std::get<3>(ready.extract(ready.begin()).value());
            const TaskId id = tasks.emplace_back(baseline_.tasks[static_cast<size_t>(position)]);
            for (const BufferId buffer : buffers_[id]) {
                --users_left[buffer];
            }
            for (const TaskId next : successors_[id]) {
                if (--waiting[next] == 0) {
                    add(next);
                }
            }
        }
        return tasks;
    }

    const Problem& problem_;
    const Workload& workload_;
    Schedule choices_;
    Order baseline_;
    IdVector<TaskId, int> calls_; ///< Rises at each CPU task, and after it.
    IdVector<TaskId, std::vector<TaskId>> successors_;
    IdVector<TaskId, std::vector<BufferId>> buffers_;
    IdVector<BufferId, int64_t> sizes_;
};

} // namespace

std::vector<Order> task_orders(const Problem& problem, bool reorder, bool frugal) {
    return Orderer(problem).run(reorder, frugal);
}

} // namespace carina::cascade
