#include "cli/depfile.hpp"

#include "host/system.hpp"

#include <carina/error.hpp>

#include <filesystem>

namespace carina::cli {
namespace {

std::string escaped(const std::string& path) {
    if (path.find_first_of("\n\r\t\\") != std::string::npos) {
        throw Error("a depfile cannot name '" + path +
                    "', which has a line break, a tab or a backslash");
    }
    std::string text;
    for (const char letter : path) {
        text += letter == '$' ? "$" : letter == ' ' || letter == '#' || letter == ':' ? "\\" : "";
        text += letter;
    }
    return text;
}

} // namespace

std::string depfile_text(const std::vector<FileToWrite>& outputs) {
    std::string text;
    for (const FileToWrite& output : outputs) {
        text += (text.empty() ? "" : " ") + escaped(output.path);
    }
    text += ": " + escaped(system::program_path());
    for (const std::string& path : protected_files()) {
        text += std::filesystem::is_regular_file(path) ? " \\\n  " + escaped(path) : "";
    }
    return text + "\n";
}

} // namespace carina::cli
