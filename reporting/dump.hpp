// The values between the stages of a compilation, as `--dump` prints them.
#pragma once

#include <carina/graph.hpp>
#include <carina/program.hpp>

namespace carina {

/// One line for each operator and each of its operands.
std::string print(const Graph& graph);
std::string print(const Workload& workload);
std::string print(const Workload& workload, const Program& program);

} // namespace carina
