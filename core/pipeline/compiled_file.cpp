#include "pipeline/compiled_file.hpp"

#include "host/files.hpp"
#include "host/names.hpp"
#include "pipeline/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina {
namespace {

/// Loads decoders until one finds calls in `file.model`, or else in `file.bytes`.
bool find_calls(CompiledFile& file, const Catalogue& catalogue) {
    for (const std::string& name : catalogue.names(Kind::Decoder)) {
        const Choice choice = catalogue.find(Kind::Decoder, name);
        file.decoder = choice.make<Decoder>();
        file.plugin = choice.plugin;
        file.calls = file.model ? file.decoder->calls(*file.model)
                                : std::vector{Call{.payload = file.bytes}};
        for (int body = 0; file.model && body < std::ssize(file.model->bodies); ++body) {
            for (Call& call : file.decoder->calls(file.model->bodies[body])) {
                call.body = body;
                file.calls.push_back(std::move(call));
            }
        }
        if (file.calls.empty()) {
            continue;
        }
        if (const std::optional<Chip> chip = file.decoder->identify(file.calls.front().payload)) {
            file.chip = *chip;
            return true;
        }
    }
    return false;
}

} // namespace

CompiledFile open_compiled(const Bytes& bytes, const std::string& path,
                           const Catalogue& catalogue) {
    CompiledFile file{.bytes = bytes};
    if (format_of(bytes, path, catalogue)) {
        file.model = read_model(bytes, path, catalogue).graph;
        file.annotations = read_annotations(*file.model);
    }
    if (!find_calls(file, catalogue)) {
        const std::string chips = listed(catalogue.names(Kind::Decoder));
        throw Error(file.model ? fmt::format("this model has no operator compiled for any of {}; "
                                             "`carina compile` makes one that has",
                                             chips)
                               : fmt::format("neither a TFLite model nor a payload for any of {}, "
                                             "nor of another known format ({})",
                                             chips, listed(catalogue.names(Kind::Format))));
    }
    return file;
}

CompiledFile open_compiled(const std::string& path, const Catalogue& catalogue) {
    const Bytes bytes = read_file(path);
    return naming_file(path, [&] { return open_compiled(bytes, path, catalogue); });
}

int64_t cpu_operator_count(const CompiledFile& file) {
    if (!file.model) {
        return 0;
    }
    int64_t count = std::ssize(file.model->operators) - std::ssize(file.calls);
    for (const Graph& body : file.model->bodies) {
        count += std::ssize(body.operators);
    }
    return count;
}

bool is_compiled(const Graph& model, const Catalogue& catalogue) {
    // A call is a custom operator, so most models need no decoder loaded.
    if (model.bodies.empty() &&
        std::ranges::count(model.operators, OperatorKind::Custom, &Operator::kind) == 0) {
        return false;
    }
    CompiledFile file{.model = model};
    return find_calls(file, catalogue);
}

} // namespace carina
