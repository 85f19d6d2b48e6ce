// What `carina estimate` prints: a file's cycles by layer and by cause, and its traffic.
#pragma once

#include "study/judging.hpp"
#include "study/table.hpp"

namespace carina::study {

Report report_of(const Subject& subject, const Estimate& estimate, const std::string& path);

} // namespace carina::study
