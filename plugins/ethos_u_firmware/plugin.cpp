#include "cpp_text.hpp"
#include "firmware.hpp"
#include "reporting/layers.hpp"

#include <carina/error.hpp>
#include <carina/plugin.hpp>

#include <fmt/core.h>

namespace carina::firmware {
namespace {

class FirmwareExporter : public Exporter {
public:
    explicit FirmwareExporter(const Settings& settings) : options_(settings.options) {}

    [[nodiscard]] std::vector<OutputFile> run(const Compilation& compilation,
                                              const Simulator& simulator) const override {
        if (compilation.format != "tflite") {
            throw Error(
                "the C++ sources are for TFLite Micro; name an output that ends in .tflite");
        }
        const std::string& name = options_.text("name");
        // The suffix also keeps a model's name from being a keyword.
        const Sources sources{
            compilation, identifier((name.empty() ? compilation.model_name : name) + "_carina")};
        std::vector<OutputFile> files = model_files(sources);
        files.push_back(driver_file(sources));
        const std::vector<std::string>& inputs = options_.list("self_test_inputs");
        if (options_.flag("self_test") || !inputs.empty()) {
            for (OutputFile& file : self_test_files(sources, simulator, inputs)) {
                files.push_back(std::move(file));
            }
        }
        return files;
    }

private:
    Options options_;
};

} // namespace

std::string Sources::banner() const {
    return fmt::format("// Made by Carina {} from {}, for {} ({}, {}). Do not edit.\n",
                       CARINA_VERSION, string_literal(compilation.model_name),
                       string_literal(compilation.board), compilation.target.chip.name,
                       name_of(compilation.target.memory.mode));
}

OutputFile Sources::file(std::string_view suffix, const std::string& text) const {
    return {fmt::format("{}{}", name, suffix), Bytes({text.begin(), text.end()})};
}

} // namespace carina::firmware

CARINA_PLUGIN("ethos_u_firmware", CARINA_VERSION, registry) {
    registry.add<carina::Exporter, carina::firmware::FirmwareExporter>(
        "cpp", "C++ sources for firmware: the model, its sizes, operators and driver settings.",
        {{"name", std::string(), "Names the files and the namespace; by default, as the model."},
         {"self_test", false, "Add a test for the board, with the simulator's outputs."},
         {.name = "self_test_inputs",
          .default_value = std::vector<std::string>{},
          .help = "One raw file for each input of that test, instead of noise.",
          .names_files = true}});
}
