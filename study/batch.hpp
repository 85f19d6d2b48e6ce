// Runs the cases of a study side by side.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace carina::study {

/// Calls `work` once for each label, on as many threads as are allowed, and logs each that ends.
/// Returns the message of whatever each call threw; empty if it threw nothing.
std::vector<std::string> run_batch(const std::vector<std::string>& labels,
                                   const std::function<void(size_t)>& work);

} // namespace carina::study
