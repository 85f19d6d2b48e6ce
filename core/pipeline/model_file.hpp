// A model's file, read by the format that knows it.
#pragma once

#include "host/catalogue.hpp"

#include <carina/format.hpp>

namespace carina {

struct ModelFile {
    std::string name; ///< Of the file, without folder and extension.
    Graph graph;
    Choice format;
};

/// The format whose name is the path's extension, if there is one.
std::optional<Choice> format_named_by(const std::string& path, const Catalogue& catalogue);
/// The format that recognises the content. It asks the one that `path` names first, so that most
/// runs load no other.
std::optional<Choice> format_of(const Bytes& file, const std::string& path,
                                const Catalogue& catalogue);

/// Throws `Error` if the file is damaged, or of no known format.
ModelFile read_model(const Bytes& file, const std::string& path, const Catalogue& catalogue,
                     const std::vector<InputShape>& input_shapes = {});

/// Puts the path before the message of an error from `work`.
template <class Work> auto naming_file(const std::string& path, Work&& work) {
    try {
        return work();
    } catch (const PluginError&) {
        throw;
    } catch (const Error& error) {
        throw Error(path + ": " + error.what());
    }
}

} // namespace carina
