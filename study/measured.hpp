// Cycle counts from the user's own board, as a CSV file.
#pragma once

#include <string>
#include <vector>

namespace carina::study {

struct Measurement {
    std::string network;
    std::string variant; ///< Empty if the file has no such column.
    double cycles = 0;
    std::string where; ///< "file:line".
};

/// The columns are found by their headings: network, cycles and perhaps variant. Throws `Error`,
/// naming the line, for a count that is none or that could be read in two ways.
std::vector<Measurement> read_measurements(const std::string& path);

} // namespace carina::study
