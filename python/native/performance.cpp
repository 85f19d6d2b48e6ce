// What a performance model is asked about, and what it answers.
#include "native/bindings.hpp"

namespace carina::python {
namespace {

void bind_events(nb::module_& module) {
    nb::class_<Access>(module, "Access")
        .def_ro("memory", &Access::memory)
        .def_ro("layout", &Access::layout)
        .def_ro("element_bytes", &Access::element_bytes)
        .def_ro("shape", &Access::shape)
        .def_ro("stride_y", &Access::stride_y)
        .def_ro("stride_x", &Access::stride_x)
        .def("size_bytes",
             [](const Access& access) { return access.shape.elements() * access.element_bytes; });
    // `Job::operation` is left out: it points into a Workload that Python's copy may outlive.
    nb::class_<Job>(module, "Job")
        .def_ro("kind", &Job::kind)
        .def_ro("kernel", &Job::kernel)
        .def_ro("input", &Job::input)
        .def_ro("second", &Job::second)
        .def_prop_ro("more_inputs", tuple_of(&Job::more_inputs))
        .def_ro("output", &Job::output)
        .def_ro("block", &Job::block)
        .def_ro("weight_memory", &Job::weight_memory)
        .def_ro("scale_memory", &Job::scale_memory)
        .def_ro("weight_bytes", &Job::weight_bytes)
        .def_ro("scale_bytes", &Job::scale_bytes)
        .def_ro("accumulator_bits", &Job::accumulator_bits)
        .def_ro("table", &Job::table)
        .def_ro("clamps", &Job::clamps)
        .def_ro("wide_scaling", &Job::wide_scaling)
        .def_ro("overlap_blocks", &Job::overlap_blocks)
        .def("useful_operations", &useful_operations, "The multiply-accumulates, or their like.");
    nb::class_<Transfer>(module, "Transfer")
        .def_ro("source", &Transfer::from)
        .def_ro("destination", &Transfer::to)
        .def_ro("size_bytes", &Transfer::size_bytes)
        .def_ro("piece_bytes", &Transfer::piece_bytes);
    nb::class_<Wait>(module, "Wait")
        .def_ro("for_transfers", &Wait::for_transfers)
        .def_ro("remaining", &Wait::remaining);
    nb::class_<Event>(module, "Event")
        .def_ro("what", &Event::what)
        .def_ro("command_bytes", &Event::command_bytes);
}

} // namespace

void bind_performance(nb::module_& module) {
    bind_events(module);
    nb::enum_<Cause>(module, "Cause")
        .value("MAC", Cause::Mac)
        .value("OUTPUT_STAGE", Cause::OutputStage)
        .value("WEIGHT_DECODE", Cause::WeightDecode)
        .value("WEIGHT_FETCH", Cause::WeightFetch)
        .value("INPUT_FETCH", Cause::InputFetch)
        .value("OUTPUT_WRITE", Cause::OutputWrite)
        .value("DEPENDENCY", Cause::Dependency)
        .value("TRANSFER_WAIT", Cause::TransferWait)
        .value("COMMAND_FETCH", Cause::CommandFetch);
    nb::class_<Cost>(module, "Cost")
        .def(nb::init<double, Cause, std::array<double, 2>>(), "cycles"_a, "cause"_a = Cause::Mac,
             "port_cycles"_a = std::array<double, 2>{})
        .def_ro("cycles", &Cost::cycles)
        .def_ro("cause", &Cost::cause)
        .def_ro("port_cycles", &Cost::port_cycles, "For how long it keeps each port busy.");
    nb::class_<EventTime>(module, "EventTime")
        .def(nb::init<double, double, std::array<double, cause_count>>(), "start"_a, "end"_a,
             "cycles"_a = std::array<double, cause_count>{})
        .def_ro("start", &EventTime::start)
        .def_ro("end", &EventTime::end)
        .def_ro("cycles", &EventTime::cycles, "Its share of the call's cycles, for each Cause.");
    nb::class_<Timing>(module, "Timing")
        .def(nb::init<double, std::vector<EventTime>>(), "cycles"_a, "events"_a)
        .def_ro("cycles", &Timing::cycles)
        .def_prop_ro("events", tuple_of(&Timing::events));
}

} // namespace carina::python
