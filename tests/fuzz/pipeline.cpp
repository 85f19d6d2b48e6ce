// A YAML document as a pipeline and as a board. If it is accepted, model.tflite in the working
// folder is compiled with it, so that every accepted value reaches the component that uses it.
#include "host.hpp"

#include "pipeline/compile.hpp"

#include <algorithm>

namespace {

std::optional<carina::ModelFile> model;

} // namespace

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    carina::fuzz::load_plugins();
    model = carina::read_source_model("model.tflite");
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    // A pipeline may name other files and libraries. Without slashes or escapes, it can name none
    // outside the working folder.
    std::string text(data, data + size);
    std::ranges::replace(text, '/', '_');
    std::ranges::replace(text, '\\', '_');
    const std::string path = carina::fuzz::as_file("input.yaml", text);

    for (const carina::PipelineRequest& request :
         {carina::PipelineRequest{.pipeline = path}, {.board = path, .pipeline = "greedy"}}) {
        std::optional<carina::Pipeline> pipeline;
        try {
            pipeline = carina::load_pipeline(request);
        } catch (const carina::Error&) {
            continue; // Here a missing plugin is the input's fault too.
        }
        carina::fuzz::expect_a_result_or_a_refusal([&] { carina::compile(*model, *pipeline); });
    }
    return 0;
}
