// A Schedule as YAML, to save, edit and replay. Tasks go by `Task::id` and buffers by name, and
// whatever is left out has its default.
#pragma once

#include "config/document.hpp"

#include <carina/exporter.hpp>

#include <set>

namespace carina {

inline constexpr size_t largest_schedule_bytes = size_t{8} << 20;

std::string schedule_text(const Compilation& compilation, const Graph& source);

/// The lowering that a schedule is for.
struct ScheduleHeader {
    int edition = 1;
    Form form = Form::Quick;
    bool resident_commands = false, resident_weights = false;
};
ScheduleHeader read_header(const Node& document);
/// The two functions below take the Workload as these have cut it.
std::vector<Strips> read_strips(const Node& document);

/// Whether the schedule is for this model, but for other tasks than it now has. Throws `Error` if
/// it is for another model.
bool has_other_tasks(const Node& document, const Graph& source, const Lowering& lowering);

/// Throws `Error`, with the location, for a mistake. With `unknown`, the names that the workload
/// lacks are listed there and left out. The rules of scheduling are left to `make_plan`.
Schedule read_schedule(const Node& document, const Workload& workload,
                       std::set<std::string>* unknown = nullptr);

} // namespace carina
