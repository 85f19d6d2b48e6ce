// C++ sources that put a compiled model into firmware built on TFLite Micro and Arm's driver.
#pragma once

#include <carina/exporter.hpp>

namespace carina::firmware {

/// What every generated file is made from.
struct Sources {
    const Compilation& compilation;
    std::string name; ///< Of the namespace, and the stem of the files.

    /// The comment that opens a file.
    [[nodiscard]] std::string banner() const;
    [[nodiscard]] OutputFile file(std::string_view suffix, const std::string& text) const;
};

/// The model's array, and the header that describes it.
std::vector<OutputFile> model_files(const Sources& sources);
/// The driver's settings, for the memory mode.
OutputFile driver_file(const Sources& sources);
/// Without `input_paths`, the inputs are fixed noise.
std::vector<OutputFile> self_test_files(const Sources& sources, const Simulator& simulator,
                                        const std::vector<std::string>& input_paths);

} // namespace carina::firmware
