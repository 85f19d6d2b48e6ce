#include "c_text.hpp"
#include "firmware.hpp"

#include <carina/error.hpp>
#include <carina/plugin.hpp>

#include <fmt/core.h>

#include <set>

namespace carina::firmware {
namespace {

std::vector<OutputFile> cpp_files(const Sources& sources) {
    std::vector<OutputFile> files;
    for (const Model& model : sources.models) {
        if (model.compilation.format != "tflite" || !model.compilation.target.runtime.has_cpu) {
            throw Error("the C++ sources are for TFLite Micro; name an output that ends in "
                        ".tflite, and a runtime other than driver");
        }
    }
    files = micro_files(sources);
    if (sources.models.front().sample) {
        std::ranges::move(micro_self_test_files(sources), std::back_inserter(files));
    }
    return files;
}

/// The suffix also keeps a model's name from being a keyword.
std::string name_for(const std::string& given) {
    return identifier(given + "_carina");
}

template <std::vector<OutputFile> (*Write)(const Sources&)>
class FirmwareExporter : public Exporter {
public:
    explicit FirmwareExporter(const Settings& settings) : options_(settings.options) {}

    [[nodiscard]] bool understands(Feature feature) const override {
        return feature == Feature::Regions || feature == Feature::SeveralModels;
    }

    [[nodiscard]] std::vector<OutputFile> run(const Compilation& compilation,
                                              const Simulator& simulator) const override {
        return run_all({&compilation, 1}, simulator);
    }

    [[nodiscard]] std::vector<OutputFile> run_all(std::span<const Compilation> compilations,
                                                  const Simulator& simulator) const override {
        const bool several = compilations.size() > 1;
        const std::string& given = options_.text("name");
        Sources sources{.name = name_for(!given.empty() ? given
                                         : several      ? "models"
                                                        : compilations[0].model_name)};
        std::set<std::string> names{upper_case(sources.name)};
        const std::vector<std::string>& paths = options_.list("self_test_inputs");
        size_t input_count = 0;
        for (const Compilation& each : compilations) {
            input_count += each.binary.model.inputs.size();
        }
        if (!paths.empty() && paths.size() != input_count) {
            throw Error(fmt::format("self_test_inputs has {} files, and the {} {} inputs",
                                    paths.size(), several ? "models have" : "model has",
                                    input_count));
        }
        auto path = paths.begin();
        for (const Compilation& each : compilations) {
            Model& model = sources.models.emplace_back(
                Model{each, several ? name_for(each.model_name) : sources.name});
            if (several && !names.insert(upper_case(model.name)).second) {
                throw Error(fmt::format("the name {} would stand for two things in the sources; "
                                        "rename the file of the model '{}'",
                                        model.name, each.model_name));
            }
            const auto end = paths.empty() ? path : path + std::ssize(each.binary.model.inputs);
            if (options_.flag("self_test") || !paths.empty()) {
                model.sample = sample_of(each, simulator, {path, end});
            }
            path = end;
        }
        std::vector<OutputFile> files = Write(sources);
        files.push_back(driver_file(sources));
        return files;
    }

private:
    Options options_;
};

std::vector<OptionSpec> options() {
    return {
        {"name", std::string(), "Names the files and what is in them; by default, as the model."},
        {"self_test", false, "Add a test for the board, with the simulator's outputs."},
        {.name = "self_test_inputs",
         .default_value = std::vector<std::string>{},
         .help = "One raw file for each input of that test, instead of noise.",
         .names_files = true}};
}

} // namespace
} // namespace carina::firmware

CARINA_PLUGIN("ethos_u_firmware", CARINA_VERSION, registry) {
    using namespace carina::firmware;
    registry.add<carina::Exporter, FirmwareExporter<cpp_files>>(
        "cpp", "C++ sources for firmware: the model, its sizes, operators and driver settings.",
        options());
    registry.add<carina::Exporter, FirmwareExporter<c_files>>(
        "c", "C sources that run a model through Arm's driver alone.", options());
}
