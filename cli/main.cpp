#include "cli/program.hpp"
#include "cli/python.hpp"
#include "host/loader.hpp"
#include "host/log.hpp"
#include "host/system.hpp"

int main(int argc, char** argv) {
    using namespace carina;
    system::survive_file_size_limit();
    system::keep_freed_memory();
    // Plugins are loaded before any file is written, so Python can start the command over.
    static const std::vector<std::string> words(argv, argv + argc);
    set_python_loader(
        [](const std::string& path) -> const Plugin& { cli::start_over_in_python(path, words); });
    const cli::Outcome outcome = cli::run_program(words);
    if (!outcome.error.empty()) {
        log::error(outcome.error);
    }
    return outcome.code;
}
