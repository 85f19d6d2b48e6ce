// `carina run --session`: one process that runs a model's NPU operators for as many inferences as
// the Python package asks. It is private to that package, which comes with the program.
//
// A message is its length in 8 bytes and then that many bytes. A request, on standard input, starts
// with two 32-bit words: a `Request`, and the index of an NPU operator. Each gets one reply, on
// standard output. An error ends the process, as in any command.
#pragma once

#include "pipeline/compiled_file.hpp"

namespace carina::cli {

/// Throws `Error` if the operator is not one of the NPU's.
const Call& call_of_operator(const CompiledFile& file, int64_t index);

/// Answers requests until standard input ends.
void serve_session(const CompiledFile& file, const Simulator& simulator);

} // namespace carina::cli
