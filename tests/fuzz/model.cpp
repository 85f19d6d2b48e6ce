// A TFLite or TOSA model, from the reader through to the encoder and the checks of every
// compilation.
#include "host.hpp"

#include "graph/graph_check.hpp"
#include "pipeline/compile.hpp"

namespace {

std::vector<carina::Pipeline> pipelines;

} // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    carina::fuzz::load_plugins();
    for (const carina::PipelineRequest& request :
         {carina::PipelineRequest{"corstone-300", "greedy"},
          {"himax-we2", "size"},
          {"imx93", "speed", {carina::parse_override("architecture.macs=512")}}}) {
        pipelines.push_back(carina::load_pipeline(request));
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    carina::fuzz::expect_a_result_or_a_refusal([&] {
        const carina::ModelFile model =
            carina::read_model(carina::Bytes({data, data + size}), "input", {});
        carina::verify_source(model.graph);
        const size_t choice = model.graph.tensors.size() % pipelines.size();
        const carina::Bytes file = carina::compile(model, pipelines[choice]).file;
        try {
            carina::read_model(file, "output", {});
        } catch (const carina::Error& error) {
            throw carina::PluginError(std::string("the result cannot be read: ") + error.what());
        }
    });
    return 0;
}
