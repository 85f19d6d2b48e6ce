// Raw output, as a format and as an exporter. The exporter writes it beside another format's file,
// with Vela's keys alone. The format adds one key, with the names of the layers for reports.
#include "raw_model.hpp"

#include <carina/format.hpp>
#include <carina/plugin.hpp>

namespace carina::npz {
namespace {

constexpr const char* notes_key = "carina";

class RawFormat final : public ModelFormat {
public:
    [[nodiscard]] bool recognises(const Bytes& file) const override { return is_archive(file); }
    [[nodiscard]] bool understands(Feature feature) const override {
        return feature == Feature::Regions;
    }

    [[nodiscard]] Graph read(const Bytes& file,
                             const std::vector<InputShape>& /*input_shapes*/) const override {
        const std::vector<Array> arrays = arrays_in(file);
        Graph model = raw_model(arrays);
        if (const auto notes = std::ranges::find(arrays, notes_key, &Array::name);
            notes != arrays.end()) {
            model.metadata.push_back({notes_key, Bytes({notes->data.begin(), notes->data.end()})});
        }
        return model;
    }

    [[nodiscard]] Bytes write(const Compilation& compilation) const override {
        std::vector<Array> arrays = raw_arrays(compilation);
        for (const Metadata& entry : compilation.binary.model.metadata) {
            if (entry.name == notes_key) {
                arrays.push_back(byte_string(notes_key, entry.data));
            }
        }
        return archive(arrays);
    }
};

class RawExporter final : public Exporter {
public:
    [[nodiscard]] std::vector<OutputFile> run(const Compilation& compilation,
                                              const Simulator& /*simulator*/) const override {
        return {{"", archive(raw_arrays(compilation))}};
    }
    [[nodiscard]] bool understands(Feature feature) const override {
        return feature == Feature::Regions;
    }
};

} // namespace
} // namespace carina::npz

CARINA_PLUGIN("ethos_u_npz", CARINA_VERSION, registry) {
    constexpr const char* help =
        "The command stream, constants and addresses, for runtimes without TFLite Micro.";
    registry.add<carina::ModelFormat, carina::npz::RawFormat>("npz", help);
    registry.add<carina::Exporter, carina::npz::RawExporter>("npz", help);
}
