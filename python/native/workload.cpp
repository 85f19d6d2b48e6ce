// The Target and the Workload, which Python only reads. The SDK's headers describe every field.
#include "native/bindings.hpp"

#include <fmt/core.h>

namespace carina::python {
namespace {

void bind_target(nb::module_& module) {
    nb::enum_<Memory>(module, "Memory")
        .value("CONSTANTS", Memory::Constants)
        .value("ARENA", Memory::Arena)
        .value("CACHE", Memory::Cache)
        .value("INTERNAL", Memory::Internal);
    nb::enum_<MemoryMode>(module, "MemoryMode")
        .value("SRAM_ONLY", MemoryMode::SramOnly)
        .value("SHARED_SRAM", MemoryMode::SharedSram)
        .value("DEDICATED_SRAM", MemoryMode::DedicatedSram);
    nb::class_<Port>(module, "Port")
        .def_ro("kind", &Port::kind)
        .def_ro("clock_scale", &Port::clock_scale, "Beats for each cycle of the NPU.")
        .def_ro("burst_bytes", &Port::burst_bytes)
        .def_ro("read_latency", &Port::read_latency)
        .def_ro("write_latency", &Port::write_latency)
        .def_ro("max_reads", &Port::max_reads)
        .def_ro("max_writes", &Port::max_writes)
        .def_ro("count", &Port::count)
        .def_ro("pause_cycles", &Port::pause_cycles)
        .def_ro("pause_period", &Port::pause_period);
    nb::class_<MemorySystem>(module, "MemorySystem")
        .def_ro("clock_hz", &MemorySystem::clock_hz)
        .def_prop_ro("ports", copy_of(&MemorySystem::ports))
        .def_ro("mode", &MemorySystem::mode)
        .def("port_index", &MemorySystem::port_index, "memory"_a)
        .def("port", &MemorySystem::port, "memory"_a, nb::rv_policy::copy)
        .def("sram", &MemorySystem::sram, "The memory that the budget bounds.");
    nb::class_<Chip>(module, "Chip")
        .def_ro("name", &Chip::name)
        .def_ro("family", &Chip::family)
        .def_ro("macs_per_cycle", &Chip::macs_per_cycle)
        .def_ro("beat_bytes", &Chip::beat_bytes)
        .def_ro("transfers_in_flight", &Chip::transfers_in_flight)
        .def_ro("brick_depth", &Chip::brick_depth)
        .def_ro("alignment_bytes", &Chip::alignment_bytes);
    nb::class_<Target>(module, "Target")
        .def_ro("chip", &Target::chip)
        .def_ro("memory", &Target::memory)
        .def_ro("proven_only", &Target::proven_only);
}

void bind_kinds(nb::module_& module) {
    nb::enum_<Layout>(module, "Layout")
        .value("DENSE", Layout::Dense)
        .value("BRICKS", Layout::Bricks);
    nb::enum_<BufferRole>(module, "BufferRole")
        .value("TEMPORARY", BufferRole::Temporary)
        .value("INPUT", BufferRole::Input)
        .value("OUTPUT", BufferRole::Output)
        .value("STATE", BufferRole::State)
        .value("CONSTANT", BufferRole::Constant);
    nb::enum_<Upscale>(module, "Upscale")
        .value("NONE", Upscale::None)
        .value("NEAREST", Upscale::Nearest)
        .value("ZEROS", Upscale::Zeros);
    nb::enum_<TaskKind>(module, "TaskKind")
        .value("CONVOLUTION", TaskKind::Convolution)
        .value("DEPTHWISE", TaskKind::Depthwise)
        .value("MAX_POOL", TaskKind::MaxPool)
        .value("AVERAGE_POOL", TaskKind::AveragePool)
        .value("REDUCE_SUM", TaskKind::ReduceSum)
        .value("MULTIPLY", TaskKind::Multiply)
        .value("ADD", TaskKind::Add)
        .value("SUBTRACT", TaskKind::Subtract)
        .value("MINIMUM", TaskKind::Minimum)
        .value("MAXIMUM", TaskKind::Maximum)
        .value("SHIFT_RIGHT", TaskKind::ShiftRight)
        .value("SHIFT_LEFT", TaskKind::ShiftLeft)
        .value("LEAKY_RELU", TaskKind::LeakyRelu)
        .value("ABS", TaskKind::Abs)
        .value("COUNT_LEADING_ZEROS", TaskKind::CountLeadingZeros)
        .value("CPU", TaskKind::Cpu)
        .value("OTHER", TaskKind::Other);
}

void bind_geometry(nb::module_& module) {
    nb::class_<Shape4>(module, "Shape4")
        .def_ro("n", &Shape4::n)
        .def_ro("h", &Shape4::h)
        .def_ro("w", &Shape4::w)
        .def_ro("c", &Shape4::c)
        .def("elements", &Shape4::elements)
        .def("__repr__", [](const Shape4& shape) {
            return fmt::format("Shape4({}, {}, {}, {})", shape.n, shape.h, shape.w, shape.c);
        });
    nb::class_<Kernel>(module, "Kernel")
        .def_ro("height", &Kernel::height)
        .def_ro("width", &Kernel::width)
        .def_ro("stride_y", &Kernel::stride_y)
        .def_ro("stride_x", &Kernel::stride_x)
        .def_ro("dilation_y", &Kernel::dilation_y)
        .def_ro("dilation_x", &Kernel::dilation_x)
        .def_ro("pad_top", &Kernel::pad_top)
        .def_ro("pad_left", &Kernel::pad_left)
        .def_ro("upscale", &Kernel::upscale)
        .def("span_y", &Kernel::span_y)
        .def("span_x", &Kernel::span_x);
    nb::class_<View>(module, "View")
        .def_ro("buffer", &View::buffer)
        .def_prop_ro("element_bytes", [](const View& view) { return size_of(view.type); })
        .def_ro("shape", &View::shape)
        .def_ro("offset", &View::offset)
        .def_ro("stride_n", &View::stride_n)
        .def_ro("stride_y", &View::stride_y)
        .def_ro("stride_x", &View::stride_x);
}

} // namespace

void bind_workload(nb::module_& module) {
    bind_target(module);
    bind_kinds(module);
    bind_geometry(module);
    nb::class_<Buffer>(module, "Buffer")
        .def_ro("name", &Buffer::name)
        .def_prop_ro("element_bytes", [](const Buffer& buffer) { return size_of(buffer.type); })
        .def_ro("shape", &Buffer::shape)
        .def_ro("role", &Buffer::role)
        .def_ro("tensor", &Buffer::tensor, "Set if the CPU or the application sees it.")
        .def_ro("may_be_bricks", &Buffer::may_be_bricks)
        .def_ro("may_be_ring", &Buffer::may_be_ring)
        .def("rows", &Buffer::rows)
        .def("row_bytes", &Buffer::row_bytes)
        .def("size_bytes", &Buffer::size_bytes);
    nb::class_<Task>(module, "Task")
        .def_ro("id", &Task::id)
        .def_ro("kind", &Task::kind)
        .def_ro("source", &Task::source)
        .def_ro("kernel", &Task::kernel)
        .def_prop_ro("inputs", tuple_of(&Task::inputs))
        .def_prop_ro("outputs", tuple_of(&Task::outputs))
        .def_ro("row_granule", &Task::row_granule, "Stripes are multiples of this; 0: no stripes.")
        .def_ro("allows_strips", &Task::allows_strips)
        .def_ro("depth_granule", &Task::depth_granule, "The same for depth slices.")
        .def_prop_ro("operation", [](const Task& task) { return operation_of(task); })
        .def("on_npu", &Task::on_npu)
        .def("output", [](const Task& task) { return task.outputs.at(0); });
    bind_fixed_list<decltype(Workload::buffers)>(module, "Buffers");
    bind_fixed_list<decltype(Workload::tasks)>(module, "Tasks");
    nb::class_<Workload>(module, "Workload")
        .def_ro("buffers", &Workload::buffers)
        .def_ro("tasks", &Workload::tasks);
}

} // namespace carina::python
