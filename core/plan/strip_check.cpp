// It shares no rule with the cutting: it finds each copy's place from its output's bytes, and asks
// `rule_of` what the copy and the whole task read.
#include "plan/strips.hpp"

#include <carina/error.hpp>

namespace carina {
namespace {

class Tracer {
public:
    Tracer(const Workload& whole, const CutWorkload& cut) : whole_(whole), cut_(cut) {}

    [[nodiscard]] bool is_faithful(const Task& copy, const Task& task) const {
        int first = 0;
        while (first < task.output().shape.w && !is_same(copy.output(), 0, task.output(), first)) {
            ++first;
        }
        bool same = first + copy.output().shape.w <= task.output().shape.w;
        for (int x = 0; same && x < copy.output().shape.w; ++x) {
            same = is_same(copy.output(), x, task.output(), first + x) &&
                   has_same_window(copy, x, task, first + x);
            for (size_t i = 1; same && i < task.inputs.size(); ++i) {
                same = is_same(copy.inputs[i], copy.inputs[i].shape.w == 1 ? 0 : x, task.inputs[i],
                               task.inputs[i].shape.w == 1 ? 0 : first + x);
            }
        }
        return same;
    }

private:
    [[nodiscard]] bool has_same_window(const Task& copy, int x, const Task& task,
                                       int whole_x) const {
        const AxisRule own = rule_of(copy, 0).columns, rule = rule_of(task, 0).columns;
        const Range read = own.inputs_for({x, x + 1}, copy.inputs[0].shape.w);
        const Range wanted = rule.inputs_for({whole_x, whole_x + 1}, task.inputs[0].shape.w);
        if (read.empty() || wanted.empty()) {
            return read.empty() && wanted.empty();
        }
        return read.size() == wanted.size() &&
               read.begin - (x * own.times + own.offset) ==
                   wanted.begin - (whole_x * rule.times + rule.offset) &&
               is_same(copy.inputs[0], read.begin, task.inputs[0], wanted.begin) &&
               is_same(copy.inputs[0], read.end - 1, task.inputs[0], wanted.end - 1);
    }

    /// Whether two columns start and end on the same bytes of the uncut buffer.
    [[nodiscard]] bool is_same(const View& part, int x, const View& view, int whole_x) const {
        const Buffer& narrow = cut_.workload.buffers[part.buffer];
        const int64_t wide = whole_.buffers[view.buffer].row_bytes();
        return cut_.whole_buffers[part.buffer] == view.buffer &&
               std::ranges::all_of(std::array{0, view.shape.h - 1}, [&](int y) {
                   const int64_t at = part.offset + y * part.stride_y + x * part.stride_x;
                   return at / narrow.row_bytes() * wide + at % narrow.row_bytes() +
                              cut_.first_columns[part.buffer] * narrow.pixel_bytes() ==
                          view.offset + y * view.stride_y + whole_x * view.stride_x;
               });
    }

    const Workload& whole_;
    const CutWorkload& cut_;
};

} // namespace

void verify_strips(const Workload& whole, const CutWorkload& cut) {
    verify_workload(cut.workload);
    const Tracer tracer(whole, cut);
    for (const TaskId id : cut.workload.tasks.ids()) {
        const Task &copy = cut.workload.tasks[id], &task = whole.tasks[cut.whole_tasks[id]];
        if (copy.id != task.id && !tracer.is_faithful(copy, task)) {
            throw Error("task " + copy.id + " does not read the columns that its whole task does");
        }
    }
}

} // namespace carina
