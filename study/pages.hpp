// A study's report as one self-contained HTML page, with its charts.
#pragma once

#include "study/comparison.hpp"
#include "study/frontier.hpp"

namespace carina::study {

std::string page_of(const Report& report, const Comparison& comparison);
std::string page_of(const Report& report, const Frontier& frontier);

} // namespace carina::study
