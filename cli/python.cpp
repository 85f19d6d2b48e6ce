#include "cli/python.hpp"

#include "host/files.hpp"
#include "host/system.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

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
    system::set_environment("PYTHONPATH", path != nullptr ? own + ":" + path : own);
    system::set_environment("PYTHONSAFEPATH", "1");
    system::set_environment("CARINA_PROGRAM", system::program_path());
    words.insert(words.begin(), {find_python(), "-m", "carina", command});
    const std::string reason = system::replace_process(words);
    throw Error(fmt::format("`carina {}` needs Python, and cannot start '{}': {}; set "
                            "CARINA_PYTHON to an interpreter that has LiteRT",
                            command, words[0], reason));
}

} // namespace carina::cli
