// Any compiler's output, opened with the decoder that knows its chip.
#pragma once

#include "host/catalogue.hpp"
#include "pipeline/annotations.hpp"

#include <carina/inference.hpp>

namespace carina {

struct CompiledFile {
    Bytes bytes;
    std::optional<Graph> model; ///< Unset for a bare payload.
    Chip chip;
    std::vector<Call> calls; ///< Never empty.
    std::shared_ptr<const Decoder> decoder;
    const Plugin* plugin = nullptr; ///< The decoder's, and so that of the chip's other components.
    std::optional<Annotations> annotations; ///< Unset for another compiler's file.
};

/// A model or a bare payload. Throws `Error`, naming the file, if no decoder finds a call in it.
CompiledFile open_compiled(const std::string& path, const Catalogue& catalogue = {});
CompiledFile open_compiled(const Bytes& bytes, const std::string& path, const Catalogue& catalogue);

/// Whether any decoder finds a call in the model.
bool is_compiled(const Graph& model, const Catalogue& catalogue);

/// In all its graphs.
int64_t cpu_operator_count(const CompiledFile& file);

} // namespace carina
