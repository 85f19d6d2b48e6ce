// What Carina asks of the operating system beyond standard C++. A port to another system replaces
// system.cpp, and nothing else.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace carina::system {

std::string program_path();
/// For a process that has Carina's commands within it, and is another program.
void set_program_path(std::string path);
int process_id();
bool error_stream_is_terminal();
/// The most bytes of addresses that the process may reserve.
uint64_t address_space_limit();
/// Makes a limit on the size of files fail a write, as a full disk does, and not end the program.
void survive_file_size_limit();
/// Has the allocator keep what is freed, since a search would soon ask the system for it again.
void keep_freed_memory();

struct Launch {
    std::vector<std::string> words;
    std::vector<std::string> environment; ///< Each NAME=VALUE replaces or adds to this process's.
};
/// Runs a program in place of this one. If that fails, it returns the reason.
std::string replace_process(Launch launch);
/// Runs a program to its end, with what it prints going to a file, and tells whether it succeeded.
/// Throws `Error`, with the reason alone, if it cannot be started.
bool run_process(Launch launch, const std::string& log_path);
/// Makes a new folder that only this user can enter.
std::string make_temporary_folder();

/// It is the same under all of a file's names, and unset if there is no such file.
using FileIdentity = std::pair<uint64_t, uint64_t>;
std::optional<FileIdentity> identity_of(const std::string& path);

/// Loads a shared library for good, and finds a function in it; null if it has none of that name.
/// Throws `Error`, whose message goes on from the library's name, if it cannot be loaded.
void* library_function(const std::string& path, const char* name);

/// While one lives, the signals that end a program are only noted, and fail a blocked write. It
/// then delivers them. There may be only one at a time.
class HeldSignals {
public:
    HeldSignals();
    HeldSignals(const HeldSignals&) = delete;
    ~HeldSignals();
    [[nodiscard]] bool interrupted() const;
};

} // namespace carina::system
