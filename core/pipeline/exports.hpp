// Runs exporters, and gives their files their places for `write_files`.
#pragma once

#include "host/files.hpp"
#include "pipeline/pipeline.hpp"

#include <functional>

namespace carina {

/// See `Simulator::infer`.
using Inference =
    std::function<std::vector<Bytes>(const Bytes& file, const std::vector<Bytes>& inputs)>;

/// For several models, an exporter that knows only one writes its file for each, with the model's
/// name before the extension.
std::vector<FileToWrite> run_export(std::span<const Compilation> compilations,
                                    const Pipeline& pipeline, const Export& request,
                                    const Inference& infer = {});

/// "out/report.json" becomes "out/report.kws.json".
std::string path_for_model(const std::string& path, const std::string& model_name);

} // namespace carina
