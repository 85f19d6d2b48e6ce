// The calls for POSIX, as Linux has them.
#include "host/system.hpp"

#include <carina/error.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace carina::system {
namespace {

constexpr std::array held_signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};
std::array<struct sigaction, held_signals.size()> actions_before{};
std::atomic<int> pending_signal = 0;
std::string given_program_path;

/// The system's loader crashes on a library whose end is missing, as after a broken copy. Linkers
/// put the table of sections last.
bool is_cut_short(const std::string& path) {
    ElfW(Ehdr) header{};
    std::ifstream(path).read(reinterpret_cast<char*>(&header), sizeof(header));
    return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ehsize == sizeof(header) &&
           header.e_shoff > std::filesystem::file_size(path);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers;
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<char*> environment_with(std::vector<std::string>& settings) {
    std::vector<char*> all = pointers_to(settings);
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view name(*entry, std::strcspn(*entry, "=") + 1);
        if (std::ranges::none_of(settings,
                                 [&](const auto& own) { return own.starts_with(name); })) {
            all.insert(all.end() - 1, *entry);
        }
    }
    return all;
}

} // namespace

std::string program_path() {
    return given_program_path.empty() ? std::filesystem::read_symlink("/proc/self/exe").string()
                                      : given_program_path;
}

void set_program_path(std::string path) {
    given_program_path = std::move(path);
}

int process_id() {
    return getpid();
}

bool error_stream_is_terminal() {
    return isatty(STDERR_FILENO) != 0;
}

uint64_t address_space_limit() {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur;
}

void survive_file_size_limit() {
    std::signal(SIGXFSZ, SIG_IGN);
}

void keep_freed_memory() {
    constexpr int mebibyte = 1 << 20; // Tuned: larger figures save no more.
    mallopt(M_TOP_PAD, 4 * mebibyte);
    mallopt(M_TRIM_THRESHOLD, 64 * mebibyte);
    mallopt(M_MMAP_THRESHOLD, 16 * mebibyte);
}

std::string replace_process(Launch launch) {
    execvpe(launch.words[0].c_str(), pointers_to(launch.words).data(),
            environment_with(launch.environment).data());
    return std::strerror(errno);
}

bool run_process(Launch launch, const std::string& log_path) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log_path.c_str(), O_WRONLY | O_CREAT,
                                     S_IRUSR | S_IWUSR);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, launch.words[0].c_str(), &actions, nullptr,
                     pointers_to(launch.words).data(), environment_with(launch.environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw Error(std::strerror(error));
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

std::string make_temporary_folder() {
    std::string path = std::filesystem::temp_directory_path() / "carina-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) {
        throw Error("cannot make the folder '" + path + "': " + std::strerror(errno));
    }
    return path;
}

std::optional<FileIdentity> identity_of(const std::string& path) {
    struct stat status {};
    return stat(path.c_str(), &status) == 0
               ? std::optional(FileIdentity(status.st_dev, status.st_ino))
               : std::nullopt;
}

void* library_function(const std::string& path, const char* name) {
    if (is_cut_short(path)) {
        throw Error("is cut short; copy or build it again");
    }
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        throw Error(std::string("cannot be loaded as a shared library: ") + dlerror());
    }
    return dlsym(library, name);
}

HeldSignals::HeldSignals() {
    struct sigaction note {};
    note.sa_handler = [](int number) { pending_signal = number; };
    for (size_t i = 0; i < held_signals.size(); ++i) {
        sigaction(held_signals[i], nullptr, &actions_before[i]);
        if (actions_before[i].sa_handler != SIG_IGN) {
            sigaction(held_signals[i], &note, nullptr);
        }
    }
}

HeldSignals::~HeldSignals() {
    for (size_t i = 0; i < held_signals.size(); ++i) {
        sigaction(held_signals[i], &actions_before[i], nullptr);
    }
    if (const int number = pending_signal.exchange(0)) {
        std::raise(number);
    }
}

bool HeldSignals::interrupted() const {
    return pending_signal != 0;
}

} // namespace carina::system
