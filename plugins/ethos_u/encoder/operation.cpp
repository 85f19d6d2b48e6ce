#include "ethos_u/encoder/operation.hpp"

#include <carina/error.hpp>
#include <carina/ethos_u/arithmetic.hpp>

namespace carina::ethos_u::encoder {
namespace {

const ConstantAddress* constant_with(const Program& program, const Step& step, ConstantRole role) {
    for (const ConstantAddress& address : step.constants) {
        if (program.constants[address.constant].role == role) {
            return &address;
        }
    }
    return nullptr;
}

/// Where a ring ends within the view, the rest of the rows become tile 2.
FeatureMap map_of(const Workload& workload, const Program& program, const Step& step,
                  const View& view) {
    const Buffer& buffer = workload.buffers[view.buffer];
    Placement placement = program.buffers[view.buffer];
    if (buffer.role == BufferRole::Constant) {
        const ConstantAddress& address = *constant_with(program, step, ConstantRole::Operand);
        placement = {address.memory,     Layout::Dense, address.offset,
                     buffer.row_bytes(), buffer.rows(), {},
                     address.region};
    }
    FeatureMap map{region_of(placement), view.type,    placement.layout, view.shape.h,
                   view.shape.w,         view.shape.c, view.shape.h,     view.shape.w};
    map.bases[0] = address_of(buffer, placement, brick_depth, view.offset);
    map.stride_y = view.stride_y;
    map.stride_x = view.stride_x;
    const int64_t row_step = view.shape.h > 1 ? view.stride_y / buffer.row_bytes() : 1;
    if (placement.layout == Layout::Bricks) {
        map.stride_y = row_step * placement.row_bytes;
        map.stride_x = int64_t{brick_depth} * size_of(view.type);
        map.stride_brick = map.stride_x * buffer.shape.w;
    }
    if (placement.rows < buffer.rows()) {
        const int64_t rows_left =
            placement.rows - view.offset / buffer.row_bytes() % placement.rows;
        map.top_height =
            static_cast<int>(std::min<int64_t>(divide_up(rows_left, row_step), map.height));
        if (map.top_height < map.height) {
            map.bases[2] = address_of(buffer, placement, brick_depth,
                                      view.offset + map.top_height * view.stride_y);
        }
    }
    return map;
}

/// Tiles may overlap, so an edge is repeated by a tile that starts on it again. False if the rows
/// are in two tiles already.
bool repeat_edges(Operation& op) {
    FeatureMap& map = op.input;
    if (op.kernel.pad_top + op.pad_bottom > 0) {
        if (map.top_height < map.height) {
            return false;
        }
        map.top_height = op.kernel.pad_top > 0 ? 1 : map.height;
        map.bases[2] = map.bases[0] + (map.top_height - 1) * map.stride_y;
        ++map.height;
    }
    if (op.kernel.pad_left + op.pad_right > 0) {
        map.left_width = op.kernel.pad_left > 0 ? 1 : map.width;
        map.bases[1] = map.bases[0] + (map.left_width - 1) * map.stride_x;
        map.bases[3] = map.bases[2] + (map.left_width - 1) * map.stride_x;
        ++map.width;
    }
    op.kernel.pad_top = op.kernel.pad_left = op.pad_bottom = op.pad_right = 0;
    op.kernel.repeats_edge = false;
    return true;
}

Streams streams_in(const Program& program, const ConstantAddress& address,
                   size_t (*section_of)(int)) {
    const std::vector<int>& sections = program.constants[address.constant].packed.sections;
    Streams streams{region_of(address)};
    for (int core = 0; weight_section(core) < sections.size(); ++core) {
        Stream& stream = streams.of_core[static_cast<size_t>(core)];
        stream = {address.offset, sections[section_of(core)]};
        for (size_t before = 0; before < section_of(core) && stream.size_bytes > 0; ++before) {
            stream.offset += sections[before];
        }
    }
    return streams;
}

} // namespace

void add_operations(const Workload& workload, const Program& program, const Step& step,
                    std::vector<Operation>& operations) {
    const Task& task = workload.tasks[step.task];
    const Shape4 &from = task.inputs[0].shape, &to = task.output().shape;
    const bool may_pad = task.kind != TaskKind::Other; // Whose output need not follow its kernel.
    const Reach rows = may_pad ? reach_y(task.kernel, from.h, step.rows) : Reach{};
    const Reach columns = may_pad ? reach_x(task.kernel, from.w, {0, to.w}) : Reach{};
    Operation op{.task = &task,
                 .kernel = task.kernel,
                 .pad_bottom = rows.pad_after,
                 .pad_right = columns.pad_after,
                 .input = map_of(workload, program, step, input_of(task, 0, step)),
                 .output = map_of(workload, program, step, output_of(task, step)),
                 .first_row = step.rows.begin,
                 .block = step.block};
    op.kernel.pad_top = rows.pad_before;
    if (task.kernel.repeats_edge && !repeat_edges(op)) {
        if (step.rows.size() == 1) {
            throw Error("task " + task.id + " repeats an edge at the end of a ring");
        }
        const int cut = rows.pad_before > 0 ? step.rows.begin + 1 : step.rows.end - 1;
        for (const Range part : {Range{step.rows.begin, cut}, Range{cut, step.rows.end}}) {
            Step piece = step;
            piece.rows = part;
            add_operations(workload, program, piece, operations);
        }
        return;
    }
    if (task.inputs.size() > 1) {
        op.second = map_of(workload, program, step, input_of(task, 1, step));
    }
    if (task.inputs.size() > 2) {
        op.third = map_of(workload, program, step, input_of(task, 2, step));
    }
    if (const ConstantAddress* weights = constant_with(program, step, ConstantRole::Weights)) {
        const ConstantAddress* scales = constant_with(program, step, ConstantRole::Scales);
        op.weights = streams_in(program, *weights, weight_section);
        op.scales = streams_in(program, scales != nullptr ? *scales : *weights, scale_section);
    }
    if (const ConstantAddress* table = constant_with(program, step, ConstantRole::Table)) {
        op.table = *table;
    }

    operations.push_back(op);
}

} // namespace carina::ethos_u::encoder
