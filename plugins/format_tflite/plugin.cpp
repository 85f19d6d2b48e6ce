#include "format_tflite/micro/micro.hpp"
#include "format_tflite/narrow_weights.hpp"
#include "format_tflite/tflite.hpp"
#include "format_tflite/variables.hpp"

#include <carina/plugin.hpp>

namespace carina {
namespace {

class TfliteFormat final : public ModelFormat {
public:
    [[nodiscard]] bool recognises(const Bytes& file) const override { return is_tflite(file); }
    [[nodiscard]] Graph read(const Bytes& file,
                             const std::vector<InputShape>& input_shapes) const override {
        return read_tflite(file, input_shapes);
    }
    [[nodiscard]] bool has_cpu() const override { return true; }
    [[nodiscard]] bool understands(Feature feature) const override {
        return feature == Feature::Regions;
    }

    void prepare(Graph& graph) const override { micro::mark_borrowers(graph); }
    [[nodiscard]] Bytes write(const Compilation& compilation) const override {
        Graph model = compilation.binary.model;
        for (const Tensor& tensor : model.tensors) {
            if (!tensor.first_value.empty()) {
                throw Error("a .tflite cannot hold the first value of the variable '" +
                            tensor.name + "'; write raw output, or use --emit-c");
            }
        }
        if (!is_tflite(model.source)) { // It has no signatures or options to copy.
            model.source = {};
        }
        return write_tflite(model);
    }
    [[nodiscard]] RuntimeNeeds needs(const Compilation& compilation) const override {
        return micro::needs_of(compilation.file, compilation.target.runtime);
    }
};

class ResourceVariables final : public Pass {
public:
    explicit ResourceVariables(const Settings& settings)
        : applies_(settings.edition >= 2 && settings.target.runtime.keeps_state &&
                   settings.target.runtime.places_state),
          edition_(settings.edition) {}
    [[nodiscard]] Graph run(Graph graph) const override {
        if (applies_) {
            lower_resource_variables(graph, edition_);
        }
        return graph;
    }

private:
    bool applies_;
    int edition_;
};

class UnpackWeights final : public Pass {
public:
    explicit UnpackWeights(const Settings& settings) : applies_(settings.edition >= 3) {}
    [[nodiscard]] Graph run(Graph graph) const override {
        if (applies_) {
            unpack_weights(graph);
        }
        return graph;
    }

private:
    bool applies_;
};

} // namespace
} // namespace carina

CARINA_PLUGIN("format_tflite", CARINA_VERSION, registry) {
    registry.add<carina::ModelFormat, carina::TfliteFormat>(
        "tflite", "TFLite models, and compiled ones for TFLite Micro.");
    registry.add<carina::Pass, carina::ResourceVariables>(
        "resource-variables",
        "Turns TFLite's resource variables into state that the NPU can keep.");
    registry.add<carina::Pass, carina::UnpackWeights>(
        "unpack-weights", "Turns TFLite's 4-bit weights into 8-bit ones of the same values.");
}
