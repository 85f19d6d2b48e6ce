// A saved schedule, replayed on model.tflite in the working folder. A schedule holds decisions
// only, so any that is accepted must give the outputs of the default one.
#include "host.hpp"

#include "pipeline/compile.hpp"
#include "pipeline/schedule_file.hpp"

#include <carina/inference.hpp>

#include <numeric>

namespace carina::fuzz {
namespace {

struct Subject {
    Pipeline pipeline = load_pipeline({.pipeline = "greedy"});
    ModelFile model = read_source_model("model.tflite");
    std::unique_ptr<Simulator> simulator =
        pipeline.find(Kind::Simulator, pipeline.target().chip.family).make<Simulator>();
    std::string expected = outputs_of(compile(model, pipeline).binary);

    [[nodiscard]] std::string outputs_of(const Binary& binary) const {
        std::vector<Bytes> inputs;
        for (const TensorId id : binary.model.inputs) {
            std::vector<uint8_t> ramp(binary.model.tensors[id].size_bytes());
            std::iota(ramp.begin(), ramp.end(), 0);
            inputs.emplace_back(std::move(ramp));
        }
        std::string bytes;
        for (const Bytes& output : simulate(binary.model, binary.calls, *simulator, inputs)) {
            bytes += output.text();
        }
        return bytes;
    }
};

std::optional<Subject> subject;

} // namespace
} // namespace carina::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    carina::fuzz::load_plugins();
    carina::fuzz::subject = carina::fuzz::Subject{};
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace carina;
    using fuzz::subject;
    std::optional<Compilation> compilation;
    fuzz::expect_a_result_or_a_refusal([&] {
        const std::string path = fuzz::as_file("input.yaml", std::string(data, data + size));
        compilation = compile(subject->model, subject->pipeline,
                              {.schedule = read_yaml(path, largest_schedule_bytes)});
    });
    if (compilation && subject->outputs_of(compilation->binary) != subject->expected) {
        std::fputs("the schedule changed the model's outputs\n", stderr);
        std::abort();
    }
    return 0;
}
