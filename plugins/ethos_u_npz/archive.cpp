#include "archive.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>
#include <zip.h>

namespace carina::npz {
namespace {

constexpr zip_uint16_t first_dos_date = 1 << 5 | 1; // 1 January 1980.

std::string npy_file(const Array& array) {
    constexpr std::string_view magic("\x93NUMPY\x01\x00", 8);
    constexpr size_t prefix_bytes = magic.size() + 2;
    std::string shape;
    for (const size_t size : array.shape) {
        shape += fmt::format("{},", size);
    }
    std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({})}}", array.type, shape);
    header.resize(round_up(prefix_bytes + header.size() + 1, 64) - prefix_bytes, ' ');
    header.back() = '\n';
    return fmt::format("{}{}{}{}{}", magic, static_cast<char>(header.size() % 256),
                       static_cast<char>(header.size() / 256), header, array.data);
}

void require(bool succeeded) {
    if (!succeeded) {
        throw Error("libzip could not build the archive in memory");
    }
}

void add_file(zip_t* zip, const std::string& name, const std::string& contents) {
    zip_source_t* source = zip_source_buffer(zip, contents.data(), contents.size(), 0);
    const zip_int64_t index = zip_file_add(zip, name.c_str(), source, 0);
    if (index < 0) {
        zip_source_free(source);
    }
    require(index >= 0 && zip_set_file_compression(zip, index, ZIP_CM_STORE, 0) == 0 &&
            zip_file_set_dostime(zip, index, 0, first_dos_date, 0) == 0);
}

Bytes contents_of(zip_source_t* source) {
    zip_stat_t status;
    require(zip_source_stat(source, &status) == 0 && zip_source_open(source) == 0);
    std::vector<uint8_t> bytes(status.size);
    require(zip_source_read(source, bytes.data(), bytes.size()) == std::ssize(bytes));
    zip_source_close(source);
    return Bytes(std::move(bytes));
}

} // namespace

Array integers(std::string name, const std::vector<int64_t>& values, std::vector<size_t> shape) {
    const auto* bytes = reinterpret_cast<const char*>(values.data());
    // An empty list has no element type of its own, and NumPy gives it float64.
    if (values.empty()) {
        return {std::move(name), "<f8", {0}, {}};
    }
    return {std::move(name), "<i8", std::move(shape), {bytes, values.size() * sizeof(int64_t)}};
}

Array byte_string(std::string name, const Bytes& bytes) {
    std::string data = bytes.empty() ? std::string(1, '\0') : std::string(bytes.text());
    return {std::move(name), fmt::format("|S{}", data.size()), {}, data};
}

Bytes archive(const std::vector<Array>& arrays) {
    const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
        zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
    std::vector<std::string> files; // libzip reads them only when the archive is closed.
    files.reserve(arrays.size());
    std::unique_ptr<zip_t, decltype(&zip_discard)> zip(
        zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
    require(zip != nullptr);
    zip_source_keep(memory.get());
    for (const Array& array : arrays) {
        add_file(zip.get(), array.name + ".npy", files.emplace_back(npy_file(array)));
    }
    require(zip_close(zip.get()) == 0);
    std::ignore = zip.release();
    return contents_of(memory.get());
}

} // namespace carina::npz
