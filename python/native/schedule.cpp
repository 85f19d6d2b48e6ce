// The Schedule. A task's and a buffer's choices change in place; groups, blocks and loads are
// replaced whole.
#include "native/bindings.hpp"

#include <fmt/format.h>

namespace carina::python {
namespace {

template <class T> nb::class_<T> bind_value(nb::module_& module, const char* name) {
    nb::class_<T> bound(module, name);
    bound
        .def(
            "__eq__", [](const T& a, const T& b) { return a == b; }, nb::is_operator(),
            nb::sig("def __eq__(self, other: object, /) -> bool"))
        .def("__copy__", [](const T& value) { return value; })
        .def("__deepcopy__", [](const T& value, nb::handle /*memo*/) { return value; });
    return bound;
}

template <class Owner, class Member> auto setter_of(Member Owner::*member) {
    return [member](Owner& owner, Member value) { owner.*member = std::move(value); };
}

void bind_loads(nb::module_& module) {
    nb::enum_<ConstantRole>(module, "ConstantRole")
        .value("WEIGHTS", ConstantRole::Weights)
        .value("SCALES", ConstantRole::Scales)
        .value("OPERAND", ConstantRole::Operand)
        .value("TABLE", ConstantRole::Table);
    nb::enum_<LoadMode>(module, "LoadMode")
        .value("DIRECT", LoadMode::Direct)
        .value("STAGED", LoadMode::Staged)
        .value("KEPT", LoadMode::Kept)
        .value("RESIDENT", LoadMode::Resident);
    bind_value<StepName>(module, "StepName")
        .def(nb::init<TaskId, int>(), "task"_a, "step"_a = 0)
        .def_ro("task", &StepName::task)
        .def_ro("step", &StepName::step);
    bind_value<Load>(module, "Load")
        .def(nb::init<ConstantRole, int, LoadMode, std::optional<StepName>,
                      std::optional<int64_t>>(),
             "role"_a = ConstantRole::Weights, "slice"_a = 0, "mode"_a = LoadMode::Direct,
             "start"_a = nb::none(), "offset"_a = nb::none())
        .def_ro("role", &Load::role)
        .def_ro("slice", &Load::slice)
        .def_ro("mode", &Load::mode)
        .def_ro("start", &Load::start)
        .def_ro("offset", &Load::offset);
}

void bind_choices(nb::module_& module) {
    bind_value<Block>(module, "Block")
        .def(nb::init<int, int, int, int>(), "height"_a, "width"_a, "depth"_a, "order"_a = 0)
        .def_ro("height", &Block::height)
        .def_ro("width", &Block::width)
        .def_ro("depth", &Block::depth)
        .def_ro("order", &Block::order)
        .def("__repr__", [](const Block& block) {
            return fmt::format("Block({}, {}, {}, {})", block.height, block.width, block.depth,
                               block.order);
        });
    bind_value<TaskChoice>(module, "TaskChoice")
        .def(nb::init<>())
        .def_rw("stripe_rows", &TaskChoice::stripe_rows, "The most rows of one step; 0: all.")
        .def_rw("slice_depth", &TaskChoice::slice_depth, "The most channels of one step; 0: all.")
        .def_prop_rw("block", copy_of(&TaskChoice::block), setter_of(&TaskChoice::block))
        .def_rw("in_place", &TaskChoice::in_place, "Write over an input where that is safe.")
        .def_rw("staged", &TaskChoice::staged, "Copy the constants to SRAM ahead of their use.")
        .def_prop_rw("loads", tuple_of(&TaskChoice::loads), setter_of(&TaskChoice::loads));
    bind_value<BufferChoice>(module, "BufferChoice")
        .def(nb::init<>())
        .def_rw("memory", &BufferChoice::memory)
        .def_rw("layout", &BufferChoice::layout)
        .def_rw("offset", &BufferChoice::offset);
}

} // namespace

void bind_schedule(nb::module_& module) {
    bind_loads(module);
    bind_choices(module);
    bind_value<Group>(module, "Group")
        .def(nb::init<std::vector<TaskId>, bool>(), "tasks"_a, "bottom_up"_a = false)
        .def_prop_ro("tasks", tuple_of(&Group::tasks))
        .def_ro("bottom_up", &Group::bottom_up);
    bind_value<Tiling>(module, "Tiling")
        .def(nb::init<int, int>(), "count"_a, "bands"_a = 1)
        .def_ro("count", &Tiling::count)
        .def_ro("bands", &Tiling::bands);
    bind_value<Strips>(module, "Strips")
        .def(nb::init<std::vector<std::string>, Tiling>(), "tasks"_a, "tiling"_a)
        .def_prop_ro("tasks", tuple_of(&Strips::tasks))
        .def_ro("tiling", &Strips::tiling);
    bind_fixed_list<decltype(Schedule::tasks)>(module, "TaskChoices");
    bind_fixed_list<decltype(Schedule::buffers)>(module, "BufferChoices");
    bind_value<Schedule>(module, "Schedule")
        .def("copy", [](const Schedule& schedule) { return schedule; })
        .def_prop_rw("groups", tuple_of(&Schedule::groups), setter_of(&Schedule::groups))
        .def_prop_ro("strips", tuple_of(&Schedule::strips))
        .def_ro("tasks", &Schedule::tasks)
        .def_ro("buffers", &Schedule::buffers)
        .def_rw("tight_rings", &Schedule::tight_rings)
        .def_rw("dense_rings", &Schedule::dense_rings)
        .def_rw("overwrite_rows", &Schedule::overwrite_rows);
}

} // namespace carina::python
