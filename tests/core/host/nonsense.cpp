// Schedulers that spoil the baseline: `nonsense` in one named way, `scramble` at random.
#include "nonsense.hpp"

#include <carina/scheduler.hpp>

#include <algorithm>
#include <map>
#include <random>

namespace carina {
namespace {

void join_all(Schedule& s) {
    Group all;
    for (const Group& group : s.groups) {
        all.tasks.push_back(group.tasks.front());
    }
    s.groups = {all};
}

void add_load(Schedule& s, const Load& load) {
    s.tasks.front().loads.push_back(load);
}

template <class Change> void change_buffers(Schedule& s, Change change) {
    std::ranges::for_each(s.buffers, change);
}

constexpr auto staged = LoadMode::Staged;

// They take the first task for a convolution on the NPU, and the last for one on the CPU.
const std::map<std::string, void (*)(Schedule&)> faults{
    {"none", [](Schedule&) {}},
    {"empty", [](Schedule& s) { s = {}; }},
    {"task-missing", [](Schedule& s) { s.groups.pop_back(); }},
    {"task-twice", [](Schedule& s) { s.groups.push_back(s.groups.front()); }},
    {"task-unknown", [](Schedule& s) { s.groups.push_back({{TaskId{1 << 20}}}); }},
    {"task-negative", [](Schedule& s) { s.groups.push_back({{TaskId{-1}}}); }},
    {"reversed", [](Schedule& s) { std::ranges::reverse(s.groups); }},
    {"group-empty", [](Schedule& s) { s.groups.emplace_back(); }},
    {"group-with-cpu", join_all},
    {"choices-too-many", [](Schedule& s) { s.tasks.resize(s.tasks.size() + 3); }},
    {"buffers-too-many", [](Schedule& s) { s.buffers.resize(s.buffers.size() + 3); }},
    {"stripe-negative", [](Schedule& s) { s.tasks.front().stripe_rows = -1; }},
    {"slice-negative", [](Schedule& s) { s.tasks.front().slice_depth = -16; }},
    {"slice-odd", [](Schedule& s) { s.tasks.front().slice_depth = 3; }},
    {"block-zero", [](Schedule& s) { s.tasks.front().block = Block{}; }},
    {"block-huge",
     [](Schedule& s) {
         s.tasks.front().block = {INT32_MAX, INT32_MAX, 1 << 30};
     }},
    {"block-order",
     [](Schedule& s) {
         s.tasks.front().block = {2, 2, 8, 99};
     }},
    {"load-role", [](Schedule& s) { add_load(s, {.role = ConstantRole{99}, .mode = staged}); }},
    {"load-mode", [](Schedule& s) { add_load(s, {.mode = LoadMode{99}}); }},
    {"load-slice", [](Schedule& s) { add_load(s, {.slice = 99, .mode = staged}); }},
    {"load-kept", [](Schedule& s) { add_load(s, {.mode = LoadMode::Kept}); }},
    {"load-late",
     [](Schedule& s) {
         add_load(s, {.mode = staged, .start = {{TaskId{1}, 0}}});
     }},
    {"load-step",
     [](Schedule& s) {
         add_load(s, {.mode = staged, .start = {{TaskId{0}, 99}}});
     }},
    {"load-task",
     [](Schedule& s) {
         add_load(s, {.mode = staged, .start = {{TaskId{-7}, 0}}});
     }},
    {"memory-constants",
     [](Schedule& s) { change_buffers(s, [](auto& b) { b.memory = Memory::Constants; }); }},
    {"memory-cache",
     [](Schedule& s) { change_buffers(s, [](auto& b) { b.memory = Memory::Cache; }); }},
    {"memory-unknown",
     [](Schedule& s) { change_buffers(s, [](auto& b) { b.memory = Memory{99}; }); }},
    {"layout-bricks",
     [](Schedule& s) { change_buffers(s, [](auto& b) { b.layout = Layout::Bricks; }); }},
    {"layout-unknown",
     [](Schedule& s) { change_buffers(s, [](auto& b) { b.layout = Layout{99}; }); }},
    {"offsets-collide", [](Schedule& s) { change_buffers(s, [](auto& b) { b.offset = 0; }); }},
    {"offsets-negative", [](Schedule& s) { change_buffers(s, [](auto& b) { b.offset = -64; }); }},
    {"offsets-huge",
     [](Schedule& s) { change_buffers(s, [](auto& b) { b.offset = INT64_MAX - 15; }); }},
};

struct Nonsense : Scheduler {
    explicit Nonsense(const Settings& settings)
        : spoil(faults.at(settings.options.text("fault"))) {}

    Schedule schedule(Problem& problem) const override {
        Schedule result = problem.baseline();
        spoil(result);
        return result;
    }

    void (*spoil)(Schedule&);
};

struct Scramble : Scheduler {
    explicit Scramble(const Settings& settings) : seed(settings.options.integer("seed")) {}

    Schedule schedule(Problem& problem) const override {
        std::mt19937 dice(static_cast<uint32_t>(seed));
        const auto below = [&](size_t count) { return static_cast<int>(dice() % count); };
        Schedule s = problem.baseline();
        for (int changes = 1 + below(8); changes > 0; --changes) {
            TaskChoice& task = s.tasks[TaskId{below(s.tasks.size())}];
            BufferChoice& buffer = s.buffers[BufferId{below(s.buffers.size())}];
            const auto group = s.groups.begin() + below(s.groups.size());
            switch (below(10)) {
            case 0: task.slice_depth = 16 * below(3); break;
            case 1: task.block = {2 << below(3), 2 << below(3), 8 << below(3), below(2)}; break;
            case 2: task.staged = true; break;
            case 3:
                task.loads.push_back(
                    {.mode = staged, .start = {{TaskId{below(s.tasks.size())}, below(2)}}});
                break;
            case 4: buffer.layout = static_cast<Layout>(below(2)); break;
            case 5: group->bottom_up = true; break;
            case 6: task.stripe_rows = below(6); break;
            default:
                if (group + 1 != s.groups.end()) {
                    group->tasks.insert(group->tasks.end(), group[1].tasks.begin(),
                                        group[1].tasks.end());
                    for (const TaskId id : group->tasks) {
                        s.tasks[id].stripe_rows = 1 + below(4);
                    }
                    s.groups.erase(group + 1);
                }
            }
        }
        return s;
    }

    int64_t seed;
};

} // namespace
} // namespace carina

void register_nonsense(carina::Registry& registry) {
    using namespace carina;
    registry.add<Scheduler, Nonsense>("nonsense", "Breaks one rule.",
                                      {{"fault", std::string("none"), "Which."}});
    registry.add<Scheduler, Scramble>("scramble", "Makes random choices.",
                                      {{"seed", int64_t{0}, "Of the choices."}});
}
