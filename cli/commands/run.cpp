#include "cli/command.hpp"
#include "cli/session.hpp"
#include "host/files.hpp"

#include <fmt/core.h>

namespace carina::cli {
namespace {

/// For each job and transfer, a count and then that many values, all as 32-bit integers.
Bytes packed(const std::vector<std::vector<int32_t>>& results) {
    std::vector<int32_t> words;
    for (const std::vector<int32_t>& values : results) {
        words.push_back(static_cast<int32_t>(values.size()));
        words.insert(words.end(), values.begin(), values.end());
    }
    return bytes_of({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(int32_t)});
}

void run_one_operator(const CompiledFile& file, const Simulator& simulator,
                      const Arguments& arguments) {
    if (!arguments.has("--operator") || !arguments.has("--arena")) {
        throw Error("--operator and --arena go together");
    }
    const Call& call = call_of_operator(file, arguments.integer("--operator", 0, 0, INT32_MAX));
    std::vector<uint8_t> arena = read_file_to_rewrite(arguments.text("--arena"));
    std::vector<FileToWrite> files;
    if (arguments.has("--job-results")) {
        files.push_back(
            {arguments.text("--job-results"), packed(simulator.run_observed(call, arena))});
    } else {
        simulator.run(call, arena);
    }
    files.push_back({arguments.text("--arena"), Bytes(std::move(arena))});
    write_files(files);
}

void run_whole_model(const CompiledFile& file, const Simulator& simulator,
                     const Arguments& arguments) {
    const std::vector<std::string> paths = arguments.list("--output");
    if (paths.size() != file.model->outputs.size()) {
        throw Error(
            fmt::format("give --output one file for each of the model's outputs: {}, not {}",
                        file.model->outputs.size(), paths.size()));
    }
    std::vector<Bytes> inputs;
    for (const std::string& path : arguments.list("--input")) {
        inputs.push_back(read_file(path));
    }
    const std::vector<Bytes> outputs = simulate(*file.model, file.calls, simulator, inputs);
    std::vector<FileToWrite> files;
    for (size_t i = 0; i < paths.size(); ++i) {
        files.push_back({paths[i], outputs[i]});
    }
    write_files(files);
}

ExitCode run(const Arguments& arguments) {
    const CompiledFile file = open_compiled(arguments.text("COMPILED"));
    if (!file.model) {
        throw Error(
            "a bare payload has no constants and no tensors; give the compiled .tflite or .npz");
    }
    const auto simulator =
        Catalogue{}.find(Kind::Simulator, file.chip.family, file.plugin).make<Simulator>();
    if (arguments.has("--session")) {
        serve_session(file, *simulator);
    } else if (arguments.has("--operator") || arguments.has("--arena")) {
        run_one_operator(file, *simulator, arguments);
    } else {
        run_whole_model(file, *simulator, arguments);
    }
    return Success;
}

const Registration registration({
    .name = "run",
    .summary = "Run a compiled model on the bit-exact simulator.",
    .examples = {"carina run model_carina.tflite --input in.bin --output out.bin",
                 "carina run model_carina.tflite --operator 2 --arena arena.bin"},
    .flags = {{"COMPILED", "FILE", "A compiled .tflite or .npz.", Count::Required},
              {"--input", "FILE", "The raw bytes of each input, in order.", Count::List},
              {"--output", "FILE", "Where to write each output, in order.", Count::List},
              {"--operator", "K", "Instead, run only operator K of the model, on --arena."},
              {"--arena", "FILE", "The whole arena. It is rewritten in place."},
              {"--job-results", "FILE", "With --operator, also write what each job stored."},
              {"--session", "", "Instead, answer the Python package through standard input."}},
    .run = run,
});

} // namespace
} // namespace carina::cli
