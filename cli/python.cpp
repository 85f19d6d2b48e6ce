#include "cli/python.hpp"

#include "host/files.hpp"
#include "host/loader.hpp"
#include "host/system.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <filesystem>

namespace carina::cli {
namespace {

std::string own_python;

/// $CARINA_PYTHON, else the one that this runs in, else the environment that the checkout's scripts
/// made, else the one on the path.
std::string find_python() {
    if (const char* named = std::getenv("CARINA_PYTHON")) {
        return named;
    }
    if (!own_python.empty()) {
        return own_python;
    }
    // In a build folder, share/carina/python is a link into the checkout.
    const std::string own = installed("share/carina/python/../.venv");
    std::error_code absent;
    const std::filesystem::path environment = std::filesystem::canonical(own, absent);
    return absent ? "python3" : environment / "bin/python";
}

system::Launch command_line(const std::string& command, std::vector<std::string> words) {
    // The package that came with this program goes first, so that the two are of one version.
    const char* path = std::getenv("PYTHONPATH");
    const std::string own = installed("share/carina/python");
    words.insert(words.begin(), {find_python(), "-m", "carina", command});
    return {words,
            {"PYTHONPATH=" + (path != nullptr ? own + ":" + path : own), "PYTHONSAFEPATH=1",
             "CARINA_PROGRAM=" + system::program_path()}};
}

[[noreturn]] void cannot_start(const std::string& what, const std::string& reason) {
    throw Error(fmt::format("{} needs Python, and cannot start '{}': {}; set "
                            "CARINA_PYTHON to an interpreter that has LiteRT",
                            what, find_python(), reason));
}

struct TemporaryFolder {
    std::filesystem::path path = system::make_temporary_folder();

    ~TemporaryFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path, ignored);
    }
};

} // namespace

void set_python(std::string interpreter) {
    own_python = std::move(interpreter);
}

void start_over_in_python(const std::string& plugin, std::vector<std::string> words) {
    throw PluginError(
        fmt::format("the plugin '{}' needs Python, and '{}' cannot start: {}; set CARINA_PYTHON to "
                    "an interpreter",
                    plugin, find_python(),
                    system::replace_process(command_line("as-program", std::move(words)))));
}

void hand_over_to_python(const std::string& command, std::vector<std::string> words) {
    cannot_start("`carina " + command + "`",
                 system::replace_process(command_line(command, std::move(words))));
}

std::vector<Bytes> infer_in_python(const Bytes& file, const std::vector<Bytes>& inputs) {
    const std::string what = "the self-test of a model with operators on the CPU";
    const TemporaryFolder folder;
    std::vector<FileToWrite> files{{folder.path / "model", file}};
    for (const Bytes& input : inputs) {
        files.push_back({folder.path / fmt::format("input_{}", files.size() - 1), input});
    }
    write_files(files);
    bool succeeded = false;
    try {
        succeeded = system::run_process(command_line("infer", {folder.path}), folder.path / "log");
    } catch (const Error& error) {
        cannot_start(what, error.what());
    }
    if (!succeeded) {
        const std::vector<uint8_t> bytes = read_file_to_rewrite(folder.path / "log");
        const std::string log(bytes.begin(), bytes.end() - (bytes.empty() ? 0 : 1));
        const size_t cause = log.rfind("error: ");
        throw Error(fmt::format("{} failed: {}", what,
                                cause == std::string::npos ? log : log.substr(cause + 7)));
    }
    std::vector<Bytes> outputs;
    for (std::filesystem::path path;
         exists(path = folder.path / fmt::format("output_{}", outputs.size()));) {
        outputs.emplace_back(read_file_to_rewrite(path));
    }
    return outputs;
}

} // namespace carina::cli
