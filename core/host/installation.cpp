#include "host/installation.hpp"

#include <filesystem>

namespace carina {

std::string program_path() {
    return std::filesystem::read_symlink("/proc/self/exe");
}

std::string installed(const std::string& relative_path) {
    return std::filesystem::path(program_path()).parent_path().parent_path() / relative_path;
}

} // namespace carina
