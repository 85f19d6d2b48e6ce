#include "host/files.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <set>

namespace carina {
namespace {

namespace fs = std::filesystem;

using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;

std::mutex inputs_mutex;
std::set<std::pair<dev_t, ino_t>> inputs;
std::atomic<int> pending_signal = 0;

[[noreturn]] void fail(std::string_view verb, const std::string& path, int code = errno) {
    throw Error(fmt::format("cannot {} '{}': {}", verb, path, std::strerror(code)));
}

std::vector<uint8_t> read_all(const std::string& path, size_t limit_bytes, struct stat& status) {
    const Stream stream(std::fopen(path.c_str(), "rb"), std::fclose);
    if (!stream || fstat(fileno(stream.get()), &status) != 0) {
        fail("read", path);
    }
    std::vector<uint8_t> bytes;
    // A pipe states no size, so it is read in growing pieces. One byte more shows the end.
    auto size = static_cast<size_t>(status.st_size);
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
    throw Error(fmt::format("'{}' is larger than the limit of {} MiB", path, limit_bytes >> 20));
}

/// While one lives, the signals that end a program are only noted. It then delivers them.
class HeldSignals {
public:
    HeldSignals() {
        for (size_t i = 0; i < held.size(); ++i) {
            before_[i] = std::signal(held[i], [](int number) { pending_signal = number; });
            if (before_[i] == SIG_IGN) {
                std::signal(held[i], SIG_IGN);
            }
        }
    }
    HeldSignals(const HeldSignals&) = delete;
    ~HeldSignals() {
        for (size_t i = 0; i < held.size(); ++i) {
            std::signal(held[i], before_[i]);
        }
        if (const int number = pending_signal.exchange(0)) {
            std::raise(number);
        }
    }

private:
    static constexpr std::array held{SIGINT, SIGTERM, SIGHUP};
    std::array<void (*)(int), held.size()> before_{};
};

/// Complete files that wait beside their places. Those that are never renamed are removed.
struct Drafts {
    std::vector<std::pair<fs::path, fs::path>> draft_and_place;

    ~Drafts() {
        for (const auto& [draft, place] : draft_and_place) {
            unlink(draft.c_str());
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

void refuse_input(const std::string& path, const struct stat& status) {
    const std::lock_guard lock(inputs_mutex);
    if (inputs.contains({status.st_dev, status.st_ino})) {
        throw Error(
            fmt::format("'{}' is an input, and is never overwritten; name another output", path));
    }
}

/// Gives the draft's name. A link is followed, so that it stays a link.
fs::path write_draft(const FileToWrite& file, Drafts& drafts) {
    std::error_code error;
    const fs::path place = fs::weakly_canonical(fs::current_path() / file.path, error);
    if (!error) {
        fs::create_directories(place.parent_path(), error);
    }
    if (error || !place.has_filename()) {
        fail("write", file.path, error ? error.value() : EISDIR);
    }
    for (const auto& [draft, earlier] : drafts.draft_and_place) {
        if (earlier == place) {
            throw Error(fmt::format("two outputs are both named '{}'", file.path));
        }
    }
    fs::path draft =
        place.parent_path() / fmt::format(".carina-{}-{}", getpid(), drafts.draft_and_place.size());
    drafts.draft_and_place.emplace_back(draft, place);
    write_to(draft, "wbx", file);
    return draft;
}

} // namespace

Bytes read_file(const std::string& path, size_t limit_bytes) {
    struct stat status {};
    Bytes bytes(read_all(path, limit_bytes, status));
    const std::lock_guard lock(inputs_mutex);
    inputs.emplace(status.st_dev, status.st_ino);
    return bytes;
}

std::vector<uint8_t> read_file_to_rewrite(const std::string& path) {
    struct stat status {};
    return read_all(path, largest_file_bytes, status);
}

Bytes bytes_of(std::string_view text) {
    return Bytes(std::vector<uint8_t>(text.begin(), text.end()));
}

void write_files(const std::vector<FileToWrite>& files) {
    std::vector<const FileToWrite*> replaced;
    for (const FileToWrite& file : files) {
        struct stat status {};
        const bool exists = stat(file.path.c_str(), &status) == 0;
        if (exists && !S_ISREG(status.st_mode)) {
            write_to(file.path, "wb", file); // A device or a pipe must not be renamed over.
            continue;
        }
        if (exists) {
            refuse_input(file.path, status);
        }
        replaced.push_back(&file);
    }
    const HeldSignals held;
    Drafts drafts;
    for (const FileToWrite* file : replaced) {
        const fs::path draft = write_draft(*file, drafts);
        if (fs::exists(file->path)) {
            fs::permissions(draft, fs::status(file->path).permissions());
        }
    }
    if (pending_signal != 0) {
        throw Error("interrupted; no file was written");
    }
    for (const auto& [draft, place] : drafts.draft_and_place) {
        if (std::rename(draft.c_str(), place.c_str()) != 0) {
            fail("write", place);
        }
    }
}

} // namespace carina
