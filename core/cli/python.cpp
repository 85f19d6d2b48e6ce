#include "cli/python.hpp"

#include "host/installation.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace carina::cli {
namespace {

/// $CARINA_PYTHON, else the environment that the checkout's scripts made, else the one on the path.
std::string find_python() {
    if (const char* named = std::getenv("CARINA_PYTHON")) {
        return named;
    }
    // In a build folder, share/carina/python is a link into the checkout.
    const std::string own = installed("share/carina/python/../.venv");
    std::error_code absent;
    const std::filesystem::path environment = std::filesystem::canonical(own, absent);
    return absent ? "python3" : environment / "bin/python";
}

} // namespace

void hand_over_to_python(const std::string& command, std::vector<std::string> words) {
    // The package that came with this program goes first, so that the two are of one version.
    const char* path = std::getenv("PYTHONPATH");
    const std::string own = installed("share/carina/python");
    setenv("PYTHONPATH", (path != nullptr ? own + ":" + path : own).c_str(), 1);
    setenv("PYTHONSAFEPATH", "1", 1);
    setenv("CARINA_PROGRAM", program_path().c_str(), 1);

    words.insert(words.begin(), {find_python(), "-m", "carina", command});
    std::vector<char*> pointers;
    for (std::string& word : words) {
        pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
    execvp(pointers[0], pointers.data());
    throw Error(fmt::format("`carina {}` needs Python, and cannot start '{}': {}; set "
                            "CARINA_PYTHON to an interpreter that has LiteRT",
                            command, words[0], std::strerror(errno)));
}

} // namespace carina::cli
