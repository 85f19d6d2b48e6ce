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

bool is_archive(const Bytes& file);
/// Throws `Error` if the archive is damaged, or unpacks to more than 512 MiB.
std::vector<Array> arrays_in(const Bytes& file);
/// Throws `Error` unless the array has little-endian integers, or is empty.
std::vector<int64_t> integers_in(const Array& array);

} // namespace carina::npz
