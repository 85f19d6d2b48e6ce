// An 8-bit function joins the output stage of the tasks that make its input: as a clamp and a zero
// point if it is no more, and else as a table, where that is faster than a task of its own. Tasks
// are taken last first, so a chain becomes one function before it meets its producer.
#include "ethos_u/lowering/sketch/dialect.hpp"
#include "ethos_u/lowering/sketch/tables.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"

#include <algorithm>

namespace carina::ethos_u {
namespace {

/// More tasks than this on one buffer would make comparing them slow.
constexpr size_t max_neighbours = 64;

/// What `function` makes of each of `bytes`.
Bytes applied(const SketchTask& function, std::vector<uint8_t> bytes) {
    const DataType type = function.input().type;
    for (uint8_t& byte : bytes) {
        byte = function.function.data()[value_of(byte, type) - bounds_of(type).min];
    }
    return Bytes(std::move(bytes));
}

bool take_shift(SketchTask& writer, const Shift& shift) {
    Arithmetic& arithmetic = writer.arithmetic;
    const int zero_point = arithmetic.output_zero_point + shift.offset;
    const bool may_move = has_weights(writer.kind) || writer.kind == TaskKind::Multiply ||
                          writer.kind == TaskKind::Add || writer.kind == TaskKind::Subtract;
    const bool moves = shift.offset != 0 || shift.type != writer.output().type;
    if (!arithmetic.table.empty() || (moves && !may_move) ||
        bounds_of(shift.type).clamp(zero_point) != zero_point) {
        return false;
    }
    const Bounds clamp = clamp_of(writer.output().type, writer.arithmetic);
    arithmetic.output_zero_point = zero_point;
    arithmetic.clamp_min = shift.bounds.clamp(clamp.min + shift.offset);
    arithmetic.clamp_max = shift.bounds.clamp(clamp.max + shift.offset);
    writer.output().type = shift.type;
    return true;
}

/// The hardware's behaviour with both a table and a clamp is unknown, so the table does the
/// clamping.
void take_table(SketchTask& writer, const SketchTask& function) {
    Arithmetic& arithmetic = writer.arithmetic;
    const Bounds range = bounds_of(writer.output().type);
    const Bounds clamp = clamp_of(writer.output().type, writer.arithmetic);
    std::vector<uint8_t> stored;
    for (int value = range.min; value <= range.max; ++value) {
        stored.push_back(arithmetic.table.empty() ? static_cast<uint8_t>(clamp.clamp(value))
                                                  : arithmetic.table.data()[value - range.min]);
    }
    arithmetic.table = applied(function, std::move(stored));
    arithmetic.clamp_min = range.min;
    arithmetic.clamp_max = range.max;
}

SketchTask followed_by(SketchTask writer, const SketchTask& function) {
    if (!writer.function.empty()) {
        const auto results = writer.function.span();
        set_function(writer, applied(function, {results.begin(), results.end()}));
    } else if (writer.copies) {
        writer.input().type = function.input().type;
        set_function(writer, function.function);
    } else {
        const std::optional<Shift> shift = shift_of(function.function, function.input().type);
        if (!shift || writer.output().type != function.input().type ||
            !take_shift(writer, *shift)) {
            take_table(writer, function);
        }
    }
    return writer;
}

class Fuser {
public:
    explicit Fuser(Sketch& sketch) : sketch_(sketch), uses_(uses_of(sketch)) {}

    bool join_writers(size_t index) {
        SketchTask& function = sketch_.tasks[index];
        const std::vector<size_t> writers = exclusive_writers(index);
        std::vector<SketchTask> fused;
        double gain = cycles(function);
        for (const size_t writer : writers) {
            fused.push_back(followed_by(sketch_.tasks[writer], function));
            gain += cycles(sketch_.tasks[writer]) - cycles(fused.back());
        }
        if (writers.empty() || gain < 0) {
            return false;
        }
        for (size_t i = 0; i < writers.size(); ++i) {
            sketch_.tasks[writers[i]] = std::move(fused[i]);
        }
        set_copy(function);
        return true;
    }

    /// Between int8 and uint8 with the same scale, convolutions need only another zero point.
    void join_readers(size_t index) {
        SketchTask& function = sketch_.tasks[index];
        const DataType type = function.input().type;
        const std::optional<Shift> shift = shift_of(function.function, type);
        const Uses& uses = uses_[function.output().buffer];
        const auto can_take = [&](size_t reader) {
            const SketchTask& task = sketch_.tasks[reader];
            return has_weights(task.kind) && task.input().type == shift->type;
        };
        if (!shift || shift->bounds != bounds_of(shift->type) || uses.writers.size() != 1 ||
            !is_private(sketch_.buffers[function.output().buffer]) ||
            !std::ranges::all_of(uses.readers, can_take)) {
            return;
        }
        for (const size_t reader : uses.readers) {
            sketch_.tasks[reader].input().type = type;
            sketch_.tasks[reader].arithmetic.input_zero_point -= shift->offset;
        }
        set_copy(function);
    }

private:
    /// The tasks that make the input of task `index`; none if another task reads their results.
    std::vector<size_t> exclusive_writers(size_t index) const {
        const View& input = sketch_.tasks[index].input();
        const Buffer& buffer = sketch_.buffers[input.buffer];
        const Uses& uses = uses_[input.buffer];
        if (!is_private(buffer) ||
            std::max(uses.writers.size(), uses.readers.size()) > max_neighbours) {
            return {};
        }
        std::vector<size_t> writers;
        for (const size_t writer : uses.writers) {
            const View& written = sketch_.tasks[writer].output();
            const auto also_reads = [&](size_t reader) {
                return reader != index &&
                       std::ranges::any_of(sketch_.tasks[reader].inputs, [&](const View& view) {
                           return view.buffer == input.buffer && may_overlap(view, written, buffer);
                       });
            };
            if (!may_overlap(written, input, buffer)) {
                continue;
            }
            const bool unproven =
                sketch_.options.proven_only && sketch_.tasks[writer].kind == TaskKind::ReduceSum;
            if (writer >= index || !is_8_bit(written.type) || unproven ||
                !sketch_.tasks[writer].has_output_stage ||
                std::ranges::any_of(uses.readers, also_reads)) {
                return {};
            }
            writers.push_back(writer);
        }
        return writers;
    }

    [[nodiscard]] double cycles(const SketchTask& task) const {
        return cycles_of(*sketch_.dialect, task);
    }

    Sketch& sketch_;
    IdVector<BufferId, Uses> uses_;
};

} // namespace

void fuse_functions(Sketch& sketch) {
    Fuser fuser(sketch);
    for (size_t i = sketch.tasks.size(); i-- > 0;) {
        if (!sketch.tasks[i].function.empty() && !fuser.join_writers(i)) {
            fuser.join_readers(i);
        }
    }
}

} // namespace carina::ethos_u
