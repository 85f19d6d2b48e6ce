// A Schedule as YAML, to save, edit and replay. Tasks go by `Task::id` and buffers by name, and
// whatever is left out has its default.
#pragma once

#include "config/document.hpp"

#include <carina/exporter.hpp>

namespace carina {

inline constexpr size_t largest_schedule_bytes = size_t{8} << 20;

std::string schedule_text(const Compilation& compilation);
/// The lowering that a schedule is for.
Form read_form(const Node& document);
/// Throws `Error`, with the location, for a mistake or for the schedule of another model. The
/// rules of scheduling are left to `make_plan`.
Schedule read_schedule(const Node& document, const Workload& workload);

} // namespace carina
