// Reading inputs, and writing outputs whole or not at all.
#pragma once

#include <carina/values.hpp>

#include <map>
#include <string>

namespace carina {

/// No model, payload or tensor file is larger.
inline constexpr size_t largest_file_bytes = size_t{512} << 20;

/// `write_files` refuses from then on to replace the file, under any of its names.
void protect_file(const std::string& path);
/// The absolute paths of all that have been protected.
std::vector<std::string> protected_files();

/// While one lives, its thread has a list of protected files of its own, and not the process's.
/// A process that runs many commands can thus write what an earlier one has read.
struct SeparateProtection {
    using Files = std::map<std::pair<uint64_t, uint64_t>, std::string>;

    SeparateProtection();
    SeparateProtection(const SeparateProtection&) = delete;
    ~SeparateProtection();

private:
    Files own_;
    Files* outer_;
};

/// Also protects it.
Bytes read_file(const std::string& path, size_t limit_bytes = largest_file_bytes);
/// For a file that the user asks to have rewritten in place.
std::vector<uint8_t> read_file_to_rewrite(const std::string& path);

Bytes bytes_of(std::string_view text);

/// The path of one of Carina's own files, such as "lib/carina/index.tsv". All are found from the
/// program, so the build's or the installed tree can be moved.
std::string installed(const std::string& relative_path);

struct FileToWrite {
    std::string path;
    Bytes contents;
};

/// Writes each beside its place, and renames them once all are complete, so that an existing file
/// survives a failure, a full disk and Ctrl-C. Missing folders are made.
void write_files(const std::vector<FileToWrite>& files);

} // namespace carina
