#include "archive.hpp"

#include <carina/error.hpp>
#include <carina/graph.hpp>

#include <fmt/core.h>
#include <zip.h>

#include <sstream>
#include <utility>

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

/// The text after `key` in a header such as {'descr': '<i8', 'shape': (2, 6)}, between two marks.
std::string_view header_value(std::string_view header, std::string_view key, char open,
                              char close) {
    const size_t at = header.find(key);
    const size_t begin = at == std::string_view::npos ? at : header.find(open, at + key.size());
    const size_t end = begin == std::string_view::npos ? begin : header.find(close, begin + 1);
    if (end == std::string_view::npos) {
        throw Error(fmt::format("the header of an array in the archive lacks {}", key));
    }
    return header.substr(begin + 1, end - begin - 1);
}

Array array_in(std::string name, std::string_view file) {
    const auto byte = [&](size_t at) -> size_t { return static_cast<uint8_t>(file[at]); };
    constexpr size_t prefix_bytes = 10; // The magic, the version, and the length of the header.
    if (file.size() < prefix_bytes || !file.starts_with("\x93NUMPY\x01") ||
        prefix_bytes + byte(8) + 256 * byte(9) > file.size()) {
        throw Error(fmt::format("'{}' in the archive is not a NumPy array", name));
    }
    const std::string_view header = file.substr(prefix_bytes, byte(8) + 256 * byte(9));
    Array array{std::move(name),
                std::string(header_value(header, "'descr'", '\'', '\'')),
                {},
                std::string(file.substr(prefix_bytes + header.size()))};
    std::istringstream sizes{std::string(header_value(header, "'shape'", '(', ')'))};
    for (size_t size = 0; sizes >> size; sizes.ignore(1)) {
        array.shape.push_back(size);
    }
    return array;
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

bool is_archive(const Bytes& file) {
    return file.text().starts_with("PK\3\4");
}

std::vector<Array> arrays_in(const Bytes& file) {
    zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, nullptr);
    const std::unique_ptr<zip_t, decltype(&zip_discard)> zip(
        zip_open_from_source(source, ZIP_RDONLY, nullptr), zip_discard);
    if (zip == nullptr || !is_archive(file)) {
        zip_source_free(zip == nullptr ? source : nullptr);
        throw Error("this is not an .npz archive, or it is cut short");
    }
    std::vector<Array> arrays;
    uint64_t room_bytes = uint64_t{512} << 20;
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip.get(), 0); ++index) {
        zip_stat_t status;
        if (zip_stat_index(zip.get(), index, 0, &status) != 0 || status.size > room_bytes) {
            throw Error("the archive unpacks to more than the limit of 512 MiB");
        }
        room_bytes -= status.size;
        std::string contents(status.size + 1, '\0'); // Reading to the end checks the checksum.
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
            zip_fopen_index(zip.get(), index, 0), zip_fclose);
        if (entry == nullptr ||
            !std::cmp_equal(zip_fread(entry.get(), contents.data(), contents.size()),
                            status.size) ||
            zip_fread(entry.get(), &contents.back(), 1) != 0) {
            throw Error(fmt::format("'{}' in the archive is corrupt", status.name));
        }
        contents.pop_back();
        const std::string name = status.name;
        arrays.push_back(array_in(name.substr(0, name.rfind(".npy")), contents));
    }
    return arrays;
}

std::vector<int64_t> integers_in(const Array& array) {
    if (!array.data.empty() && array.type != "<i8" && array.type != "<i4") {
        throw Error(
            fmt::format("'{}' has the type {}; expected int32 or int64", array.name, array.type));
    }
    return Tensor{.type = array.type == "<i4" ? DataType::Int32 : DataType::Int64,
                  .data = Bytes({array.data.begin(), array.data.end()})}
        .integers();
}

} // namespace carina::npz
