// What the fuzzers of the host's readers share.
#pragma once

#include "host/catalogue.hpp"

#include <carina/error.hpp>

#include <cstdio>
#include <cstdlib>

namespace carina::fuzz {

/// libFuzzer measures only the libraries that are loaded before it starts.
inline void load_plugins() {
    static_cast<void>(Catalogue{}.plugins());
}

/// An `Error` is the right answer to bad input. One that blames a plugin is a finding, as is any
/// other exception: the input got past the checks that should have refused it.
template <class Work> void expect_a_result_or_a_refusal(Work work) {
    try {
        work();
    } catch (const PluginError& error) {
        std::fprintf(stderr, "%s\n", error.what());
        std::abort();
    } catch (const Error&) {
    }
}

/// Writes the input to a file in the working folder, for a reader that takes a path.
inline std::string as_file(const std::string& name, std::string_view text) {
    std::FILE* file = std::fopen(name.c_str(), "wb");
    if (file == nullptr || std::fwrite(text.data(), 1, text.size(), file) != text.size() ||
        std::fclose(file) != 0) {
        std::perror(name.c_str());
        std::abort();
    }
    return name;
}

} // namespace carina::fuzz
