// What the parts of the module carina._native share.
//
// No Python object may outlive the memory that it points to. So values are handed over as copies,
// and references go only into lists whose length never changes.
#pragma once

#include "host/loader.hpp"

#include <carina/scheduler.hpp>

#include <nanobind/make_iterator.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace nanobind::detail {

template <class Id> struct id_caster {
    NB_TYPE_CASTER(Id, const_name("int"))

    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        int32_t index = 0;
        const bool fits = try_cast(source, index);
        value = Id{index};
        return fits;
    }
    static handle from_cpp(Id id, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
        return PyLong_FromLong(static_cast<int32_t>(id));
    }
};
template <> struct type_caster<carina::TaskId> : id_caster<carina::TaskId> {};
template <> struct type_caster<carina::BufferId> : id_caster<carina::BufferId> {};
template <> struct type_caster<carina::TensorId> : id_caster<carina::TensorId> {};
template <> struct type_caster<carina::OperatorId> : id_caster<carina::OperatorId> {};

/// Python's `range`, with a step of 1.
template <> struct type_caster<carina::Range> {
    NB_TYPE_CASTER(carina::Range, const_name("range"))

    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
        int step = 0;
        return PyRange_Check(source.ptr()) && try_cast(source.attr("start"), value.begin) &&
               try_cast(source.attr("stop"), value.end) && try_cast(source.attr("step"), step) &&
               step == 1;
    }
    static handle from_cpp(carina::Range range, rv_policy /*policy*/,
                           cleanup_list* /*cleanup*/) noexcept {
        return PyObject_CallFunction(reinterpret_cast<PyObject*>(&PyRange_Type), "ii", range.begin,
                                     range.end);
    }
};

} // namespace nanobind::detail

namespace carina::python {

namespace nb = nanobind;
using namespace nb::literals;

/// Binds a list whose items are changed in place, and whose length is fixed.
template <class List> void bind_fixed_list(nb::module_& module, const char* name) {
    using Item = typename List::value_type;
    static constexpr auto at = [](List& list, Py_ssize_t index) -> Item& {
        return list.at(static_cast<size_t>(index < 0 ? index + std::ssize(list) : index));
    };
    nb::class_<List> bound(module, name);
    bound.def("__len__", [](const List& list) { return list.size(); })
        .def("__getitem__", at, nb::rv_policy::reference_internal)
        .def(
            "__iter__",
            [](List& list) {
                return nb::make_iterator<nb::rv_policy::reference_internal>(
                    nb::type<List>(), "Iterator", list.begin(), list.end());
            },
            nb::keep_alive<0, 1>());
    if constexpr (std::equality_comparable<Item>) { // The choices, and not the workload.
        bound.def("__setitem__",
                  [](List& list, Py_ssize_t index, const Item& item) { at(list, index) = item; });
    }
}

/// A getter that copies the member, for one that may be replaced or may move.
template <class Owner, class Member> auto copy_of(Member Owner::*member) {
    return [member](const Owner& owner) { return owner.*member; };
}

/// The same for a vector. A tuple, unlike a list, refuses a change that would have no effect.
template <class Owner, class Item> auto tuple_of(std::vector<Item> Owner::*member) {
    return [member](const Owner& owner) {
        return nb::typed<nb::tuple, Item, nb::ellipsis>(
            nb::cast(owner.*member, nb::rv_policy::copy));
    };
}

void bind_workload(nb::module_& module);
void bind_schedule(nb::module_& module);
void bind_performance(nb::module_& module);
void bind_problem(nb::module_& module);

/// Calls `scheduler.schedule`. The Python object that stands for `problem` is dead afterwards.
nb::object call_scheduler(nb::handle scheduler, Problem& problem);

/// `components` is a list of `carina.plugin_files.Component`.
Plugin plugin_of(const std::string& path, const std::string& name, nb::handle components);

} // namespace carina::python
