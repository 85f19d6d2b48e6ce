// The Problem, as a scheduler in Python is lent it.
#include "native/bindings.hpp"

#include <atomic>
#include <thread>

namespace carina::python {
namespace {

/// Python may keep it for longer than the Problem lives.
struct LentProblem {
    Problem* problem = nullptr;
    /// The one thread that may use it; none once `schedule` has returned.
    std::shared_ptr<std::atomic<std::thread::id>> thread;
    Workload workload;

    [[nodiscard]] Problem& get() const {
        if (*thread != std::this_thread::get_id()) {
            throw ScheduleError("a Problem may be used only inside `schedule`, and by its thread");
        }
        return *problem;
    }
};

LentProblem with_strips(const LentProblem& lent, const std::vector<Strips>& strips) {
    const nb::gil_scoped_release release;
    Problem& problem = lent.get().with_strips(strips);
    return {&problem, lent.thread, problem.workload()};
}

/// A method of the Problem. The guide may be in Python too, and asked from other threads, so the
/// GIL is released.
template <class Result, class... Arguments, class Method> auto call_of(Method method) {
    return [method](const LentProblem& lent, Arguments... arguments) -> std::decay_t<Result> {
        const nb::gil_scoped_release release;
        return (lent.get().*method)(arguments...);
    };
}
template <class Result, class... Arguments> auto lend(Result (Problem::*method)(Arguments...)) {
    return call_of<Result, Arguments...>(method);
}
template <class Result, class... Arguments>
auto lend(Result (Problem::*method)(Arguments...) const) {
    return call_of<Result, Arguments...>(method);
}

/// Python may hold references to the choices, so they are overwritten where they lie.
int64_t place_transfers(const LentProblem& lent, Schedule& schedule, int64_t limit_bytes,
                        int tasks_ahead) {
    Schedule placed = schedule;
    int64_t used_bytes = 0;
    {
        const nb::gil_scoped_release release;
        used_bytes = lent.get().place_transfers(placed, limit_bytes, tasks_ahead);
    }
    std::ranges::move(placed.tasks, schedule.tasks.begin());
    std::ranges::move(placed.buffers, schedule.buffers.begin());
    schedule.groups = std::move(placed.groups);
    return used_bytes;
}

void bind_answers(nb::module_& module) {
    nb::class_<Order>(module, "Order")
        .def_ro("tasks", &Order::tasks)
        .def_prop_ro("positions",
                     [](const Order& order) -> std::vector<int> { return order.positions; })
        .def_prop_ro("lives", [](const Order& order) -> std::vector<Range> { return order.lives; });
    nb::class_<TaskCost>(module, "TaskCost")
        .def_ro("block", &TaskCost::block)
        .def_ro("jobs", &TaskCost::jobs)
        .def_ro("cycles", &TaskCost::cycles)
        .def_ro("port_cycles", &TaskCost::port_cycles)
        .def_ro("transfer_cycles", &TaskCost::transfer_cycles)
        .def_ro("constant_bytes", &TaskCost::constant_bytes)
        .def_ro("staged_bytes", &TaskCost::staged_bytes)
        .def_ro("slice_bytes", &TaskCost::slice_bytes);
    nb::class_<Evaluation>(module, "Evaluation")
        .def_ro("sram_bytes", &Evaluation::sram_bytes)
        .def_ro("arena_bytes", &Evaluation::arena_bytes)
        .def_ro("cycles", &Evaluation::cycles)
        .def_ro("step_bytes", &Evaluation::step_bytes)
        .def_ro("step_tasks", &Evaluation::step_tasks)
        .def_ro("resident_bytes", &Evaluation::resident_bytes);
    nb::enum_<StepKind>(module, "StepKind")
        .value("JOB", StepKind::Job)
        .value("TRANSFER", StepKind::Transfer)
        .value("CPU", StepKind::Cpu);
    nb::class_<TimedStep>(module, "TimedStep")
        .def_ro("kind", &TimedStep::kind)
        .def_ro("task", &TimedStep::task)
        .def_ro("rows", &TimedStep::rows)
        .def_ro("channels", &TimedStep::channels)
        .def_ro("start", &TimedStep::start)
        .def_ro("end", &TimedStep::end)
        .def_ro("cycles", &TimedStep::cycles);
}

} // namespace

void bind_problem(nb::module_& module) {
    bind_answers(module);
    nb::class_<LentProblem>(module, "Problem",
                            "What a scheduler may ask; see carina/scheduler.hpp.")
        .def(
            "workload", [](const LentProblem& lent) -> const Workload& { return lent.workload; },
            nb::rv_policy::reference_internal)
        .def("target", lend(&Problem::target))
        .def("budget_bytes", lend(&Problem::budget_bytes), "The SRAM to fit, if there is a limit.")
        .def("baseline", lend(&Problem::baseline), "A legal Schedule with one task a group.")
        .def("predecessors", lend(&Problem::predecessors), "task"_a)
        .def("users", lend(&Problem::users), "buffer"_a)
        .def("weight_sharers", lend(&Problem::weight_sharers))
        .def("refuse_grouping", lend(&Problem::refuse_grouping), "task"_a,
             "Why the task must be alone in its group; empty if it need not.")
        .def("refuse_cache", lend(&Problem::refuse_cache), "order"_a, "buffer"_a)
        .def("order", lend(&Problem::order), "tasks"_a)
        .def("buffer_bytes", lend(&Problem::buffer_bytes), "buffer"_a, "choices"_a)
        .def("live_bytes", lend(&Problem::live_bytes), "order"_a, "choices"_a,
             "memory"_a = nb::none(), "The bytes in use before each position, and at the end.")
        .def("group_bytes", lend(&Problem::group_bytes), "order"_a, "positions"_a, "choices"_a,
             "memory"_a = nb::none(), "The bytes above live_bytes while these run as a group.")
        .def("price", lend(&Problem::price), "task"_a, "choices"_a, "grouped"_a)
        .def("transfer_cycles_per_byte", lend(&Problem::transfer_cycles_per_byte))
        .def("blocks", lend(&Problem::blocks), "task"_a, "choices"_a)
        .def("evaluate", lend(&Problem::evaluate), "schedule"_a,
             "Allocates the schedule, and times it by the guide.")
        .def("place_transfers", &place_transfers, "schedule"_a, "limit_bytes"_a,
             "tasks_ahead"_a = INT32_MAX, "Starts transfers early, and returns the SRAM used.")
        .def("timeline", lend(&Problem::timeline), "schedule"_a)
        .def("strip_bytes", lend(&Problem::strip_bytes), "order"_a, "positions"_a, "choices"_a,
             "tiling"_a,
             "About group_bytes, if these were cut into strips; None if they cannot be.")
        .def("with_strips", &with_strips, "strips"_a,
             "The Problem of the Workload cut into those strips. Its Schedules may be returned.")
        .def("judge", lend(&Problem::judge), "schedule"_a,
             "The cycles of the encoded schedule, by the judge.");
}

nb::object call_scheduler(nb::handle scheduler, Problem& problem) {
    struct Loan {
        std::shared_ptr<std::atomic<std::thread::id>> thread;
        ~Loan() { *thread = std::thread::id(); }
    } const loan{std::make_shared<std::atomic<std::thread::id>>(std::this_thread::get_id())};
    return scheduler.attr("schedule")(LentProblem{&problem, loan.thread, problem.workload()});
}

} // namespace carina::python
