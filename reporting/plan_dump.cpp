#include "reporting/dump.hpp"

#include <fmt/core.h>

namespace carina {
namespace {

std::string text_of(const Shape4& shape) {
    return fmt::format("{}x{}x{}x{}", shape.n, shape.h, shape.w, shape.c);
}

std::string text_of(const View& view) {
    std::string text =
        fmt::format("#{} {} {}", index_of(view.buffer), name_of(view.type), text_of(view.shape));
    if (view != dense_view(view.buffer, view.type, view.shape)) {
        text += fmt::format(" at {} by {},{},{}", view.offset, view.stride_n, view.stride_y,
                            view.stride_x);
    }
    return text;
}

std::string text_of(const Kernel& k) {
    constexpr std::array<std::string_view, 3> upscales{"", " nearest", " zeros"};
    return fmt::format(" kernel {}x{} stride {}x{} dilation {}x{} pad {},{}{}{}", k.height, k.width,
                       k.stride_y, k.stride_x, k.dilation_y, k.dilation_x, k.pad_top, k.pad_left,
                       upscales[index_of(k.upscale)], k.repeats_edge ? " edge" : "");
}

std::string text_of(const Workload& workload, const Program& program, const Step& step) {
    const Task& task = workload.tasks[step.task];
    std::string text = fmt::format(
        "{} {}", step.kind == StepKind::Transfer ? "transfer" : operation_of(task), task.id);
    if (step.kind == StepKind::Job) {
        text +=
            fmt::format(" batch {} rows {}..{} channels {}..{} block {}x{}x{} order {}", step.batch,
                        step.rows.begin, step.rows.end, step.channels.begin, step.channels.end,
                        step.block.height, step.block.width, step.block.depth, step.block.order);
    }
    for (const ConstantAddress& address : step.constants) {
        text += fmt::format(" [{} bytes in {} at {}]",
                            program.constants[address.constant].packed.bytes.size(),
                            name_of(address.memory), address.offset);
    }
    return text;
}

} // namespace

std::string print(const Workload& workload) {
    constexpr std::array<std::string_view, 5> roles{"temporary", "input", "output", "state",
                                                    "constant"};
    std::string text;
    for (const BufferId id : workload.buffers.ids()) {
        const Buffer& buffer = workload.buffers[id];
        text += fmt::format("buffer #{} {} {} {}{}{} '{}'\n", index_of(id), name_of(buffer.type),
                            text_of(buffer.shape), roles[index_of(buffer.role)],
                            buffer.tensor ? " shared" : "", buffer.may_be_bricks ? " bricks" : "",
                            buffer.name);
    }
    for (const Task& task : workload.tasks) {
        text += fmt::format("task {} {}{}", task.id, operation_of(task),
                            task.kernel == Kernel{} ? "" : text_of(task.kernel));
        for (const View& view : task.inputs) {
            text += " (" + text_of(view) + ")";
        }
        text += " ->";
        for (const View& view : task.outputs) {
            text += " (" + text_of(view) + ")";
        }
        text += '\n';
    }
    return text;
}

std::string print(const Workload& workload, const Program& program) {
    std::string text = fmt::format("constants {} arena {} cache {} live {} at step {}\n",
                                   program.constant_bytes, program.arena_bytes, program.cache_bytes,
                                   program.live_bytes, program.peak_step);
    for (const BufferId id : workload.buffers.ids()) {
        if (const Placement& at = program.buffers[id]; at.rows > 0) {
            text += fmt::format("buffer #{} {}{} {}..{} {} rows {} of {} steps {}..{}\n",
                                index_of(id), name_of(at.memory),
                                at.region == 0 ? "" : fmt::format(" region {}", at.region),
                                at.offset, at.offset + at.size_bytes(), name_of(at.layout), at.rows,
                                workload.buffers[id].rows(), at.steps.begin, at.steps.end);
        }
    }
    for (size_t i = 0; i < program.steps.size(); ++i) {
        text += fmt::format("step {} {}\n", i, text_of(workload, program, program.steps[i]));
    }
    return text;
}

} // namespace carina
