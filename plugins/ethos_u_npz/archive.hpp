// NumPy's .npz format: a zip archive with one .npy file for each array.
#pragma once

#include <carina/values.hpp>

#include <string>

namespace carina::npz {

struct Array {
    std::string name;
    std::string type; ///< As NumPy spells it: "<i8".
    std::vector<size_t> shape;
    std::string data;
};

Array integers(std::string name, const std::vector<int64_t>& values, std::vector<size_t> shape);
/// One byte string, with no axes.
Array byte_string(std::string name, const Bytes& bytes);

/// Uncompressed, and the same bytes at any time of day.
Bytes archive(const std::vector<Array>& arrays);

} // namespace carina::npz
