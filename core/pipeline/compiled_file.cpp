#include "pipeline/compiled_file.hpp"

#include "host/files.hpp"
#include "host/names.hpp"
#include "tflite/tflite.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina {
namespace {

bool has_model_identifier(const Bytes& bytes) {
    return bytes.size() >= 8 && bytes.text().substr(4, 4) == "TFL3";
}

/// Loads decoders until one finds calls in `file.model`, or else in `file.bytes`.
bool find_calls(CompiledFile& file, const Catalogue& catalogue) {
    for (const std::string& name : catalogue.names(Kind::Decoder)) {
        const Choice choice = catalogue.find(Kind::Decoder, name);
        file.decoder = choice.make<Decoder>();
        file.plugin = choice.plugin;
        file.calls = file.model ? file.decoder->calls(*file.model)
                                : std::vector{Call{.payload = file.bytes}};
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

CompiledFile open_compiled(const Bytes& bytes, const Catalogue& catalogue) {
    CompiledFile file{.bytes = bytes};
    if (has_model_identifier(bytes)) {
        file.model = read_tflite(bytes);
        file.annotations = read_annotations(*file.model);
    }
    if (!find_calls(file, catalogue)) {
        const std::string chips = listed(catalogue.names(Kind::Decoder));
        throw Error(file.model
                        ? fmt::format("this model has no operator compiled for any of {}; "
                                      "`carina compile` makes one that has",
                                      chips)
                        : fmt::format("neither a TFLite model nor a payload for any of {}", chips));
    }
    return file;
}

CompiledFile open_compiled(const std::string& path, const Catalogue& catalogue) {
    const Bytes bytes = read_file(path);
    try {
        return open_compiled(bytes, catalogue);
    } catch (const PluginError&) {
        throw;
    } catch (const Error& error) {
        throw Error(fmt::format("{}: {}", path, error.what()));
    }
}

bool is_compiled(const Graph& model, const Catalogue& catalogue) {
    // A call is a custom operator, so most models need no decoder loaded.
    if (std::ranges::count(model.operators, OperatorKind::Custom, &Operator::kind) == 0) {
        return false;
    }
    CompiledFile file{.model = model};
    return find_calls(file, catalogue);
}

} // namespace carina
