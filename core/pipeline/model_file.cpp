#include "pipeline/model_file.hpp"

#include "host/names.hpp"

#include <algorithm>
#include <filesystem>

namespace carina {

std::optional<Choice> format_named_by(const std::string& path, const Catalogue& catalogue) {
    const std::string extension = lower_case(std::filesystem::path(path).extension().string());
    const std::string name = extension.empty() ? "" : extension.substr(1);
    const bool known = std::ranges::count(catalogue.names(Kind::Format), name) > 0;
    return known ? std::optional(catalogue.find(Kind::Format, name)) : std::nullopt;
}

std::optional<Choice> format_of(const Bytes& file, const std::string& path,
                                const Catalogue& catalogue) {
    const auto recognises = [&](const Choice& format) {
        return format.guard("looking at a file",
                            [&] { return format.make<ModelFormat>()->recognises(file); });
    };
    if (const std::optional<Choice> named = format_named_by(path, catalogue);
        named && recognises(*named)) {
        return named;
    }
    for (const std::string& name : catalogue.names(Kind::Format)) {
        if (const Choice format = catalogue.find(Kind::Format, name); recognises(format)) {
            return format;
        }
    }
    return std::nullopt;
}

ModelFile read_model(const Bytes& file, const std::string& path, const Catalogue& catalogue,
                     const std::vector<InputShape>& input_shapes) {
    std::optional<Choice> format = format_of(file, path, catalogue);
    // The format that the file claims to have can best say what is wrong with it.
    format = format ? format : format_named_by(path, catalogue);
    if (!format) {
        throw Error(file.empty() ? "the file is empty"
                                 : "this is no model of a known format: " +
                                       listed(catalogue.names(Kind::Format)));
    }
    const auto reader = format->make<ModelFormat>();
    try {
        return {std::filesystem::path(path).stem(), reader->read(file, input_shapes), *format};
    } catch (const Error&) {
        throw; // It is the file's fault, and not the plugin's.
    } catch (...) {
        format->blame("reading the model");
    }
}

} // namespace carina
