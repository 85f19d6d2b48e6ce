#include "host/files.hpp"

#include "host/system.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

namespace carina {
namespace {

namespace fs = std::filesystem;

using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;

constexpr size_t largest_stream_bytes = size_t{64} << 20;

std::mutex inputs_mutex;
SeparateProtection::Files inputs_of_process;
thread_local SeparateProtection::Files* inputs = &inputs_of_process;

[[noreturn]] void fail(std::string_view verb, const std::string& path, int code = errno) {
    throw Error(fmt::format("cannot {} '{}': {}", verb, path, std::strerror(code)));
}

std::vector<uint8_t> read_all(const std::string& path, size_t limit_bytes) {
    const Stream stream(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!stream) {
        fail("read", path);
    }
    std::error_code irregular;
    size_t size = fs::file_size(path, irregular);
    if (irregular) {
        size = 0;
        limit_bytes = std::min(limit_bytes, largest_stream_bytes);
    }
    std::vector<uint8_t> bytes;
    // A pipe states no size, so it is read in growing pieces. One byte more shows the end.
    for (; size <= limit_bytes; size = std::min(2 * size + 4096, limit_bytes)) {
        const size_t filled = bytes.size();
        bytes.reserve(size + 1);
        bytes.resize(size + 1);
        bytes.resize(filled + std::fread(&bytes[filled], 1, size + 1 - filled, stream.get()));
        if (std::ferror(stream.get()) != 0) {
            fail("read", path);
        }
        if (bytes.size() <= size) {
            return bytes;
        }
        if (size == limit_bytes) {
            break;
        }
    }
    const bool mebibytes = limit_bytes >= size_t{1} << 20;
    throw Error(fmt::format("'{}' is larger than the limit of {} {}", path,
                            limit_bytes >> (mebibytes ? 20 : 10), mebibytes ? "MiB" : "KiB"));
}

/// Complete files that wait beside their places. Those that are never renamed are removed.
struct Drafts {
    std::map<fs::path, fs::path> by_place;

    ~Drafts() {
        for (const auto& [place, draft] : by_place) {
            std::remove(draft.c_str());
        }
    }
};

void write_to(const fs::path& path, const char* mode, const FileToWrite& file) {
    Stream stream(std::fopen(path.c_str(), mode), std::fclose);
    const size_t size = file.contents.size();
    if (!stream || (size > 0 && std::fwrite(file.contents.data(), size, 1, stream.get()) != 1) ||
        std::fclose(stream.release()) != 0) {
        fail("write", file.path);
    }
}

bool is_input(const std::string& path) {
    const std::optional<system::FileIdentity> identity = system::identity_of(path);
    const std::lock_guard lock(inputs_mutex);
    return identity && inputs->contains(*identity);
}

void write_draft(const FileToWrite& file, Drafts& drafts) {
    // A link is followed, so that it stays a link, also if its target is yet to be made.
    std::error_code error;
    fs::path place = fs::weakly_canonical(fs::current_path() / file.path, error);
    if (std::error_code absent; !error && fs::is_symlink(place, absent)) {
        place = fs::weakly_canonical(place.parent_path() / fs::read_symlink(place), error);
    }
    if (!error) {
        fs::create_directories(place.parent_path(), error);
    }
    if (error || !place.has_filename() || fs::is_directory(place)) {
        fail("write", file.path, error ? error.value() : EISDIR);
    }
    if (is_input(place)) {
        throw Error(fmt::format("'{}' is an input, and is never overwritten; name another output",
                                file.path));
    }
    const fs::path draft = place.parent_path() / fmt::format(".carina-{}-{}", system::process_id(),
                                                             drafts.by_place.size());
    if (!drafts.by_place.emplace(place, draft).second) {
        throw Error(fmt::format("two outputs are both named '{}'", file.path));
    }
    write_to(draft, "wbx", file);
    if (const fs::file_status old = fs::status(place, error); fs::exists(old)) {
        fs::permissions(draft, old.permissions(), error);
    }
}

} // namespace

Bytes read_file(const std::string& path, size_t limit_bytes) {
    protect_file(path);
    return Bytes(read_all(path, limit_bytes));
}

std::vector<uint8_t> read_file_to_rewrite(const std::string& path) {
    return read_all(path, largest_file_bytes);
}

void protect_file(const std::string& path) {
    if (const std::optional<system::FileIdentity> identity = system::identity_of(path)) {
        const std::lock_guard lock(inputs_mutex);
        inputs->emplace(*identity, fs::absolute(path));
    }
}

std::vector<std::string> protected_files() {
    const std::lock_guard lock(inputs_mutex);
    std::set<std::string> paths;
    for (const auto& [identity, path] : *inputs) {
        paths.insert(path);
    }
    return {paths.begin(), paths.end()};
}

SeparateProtection::SeparateProtection() : outer_(std::exchange(inputs, &own_)) {}

SeparateProtection::~SeparateProtection() {
    inputs = outer_;
}

Bytes bytes_of(std::string_view text) {
    return Bytes(std::vector<uint8_t>(text.begin(), text.end()));
}

std::string installed(const std::string& relative_path) {
    return fs::path(system::program_path()).parent_path().parent_path() / relative_path;
}

void write_files(const std::vector<FileToWrite>& files) {
    static std::mutex one_at_a_time;
    const std::lock_guard lock(one_at_a_time);
    const system::HeldSignals held;
    Drafts drafts;
    std::vector<const FileToWrite*> streams; // A device or a pipe must not be renamed over.
    for (const FileToWrite& file : files) {
        std::error_code absent;
        if (fs::is_other(file.path, absent)) {
            streams.push_back(&file);
        } else {
            write_draft(file, drafts);
        }
    }
    for (const FileToWrite* file : streams) {
        write_to(file->path, "wb", *file);
    }
    if (held.interrupted()) {
        throw Error("interrupted; no file was written");
    }
    for (const auto& [place, draft] : drafts.by_place) {
        if (std::rename(draft.c_str(), place.c_str()) != 0) {
            fail("write", place);
        }
    }
}

} // namespace carina
