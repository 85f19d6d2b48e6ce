// What Carina knows of TFLite Micro: its kernels, and how it spends its arena. The facts are those
// of the release that scripts/requirements.txt pins, and the tests hold them to it.
#pragma once

#include <carina/exporter.hpp>

namespace carina::micro {

/// Sets `Operator::borrows_memory` on each operator, as if all were to stay on the CPU.
void mark_borrowers(Graph& graph);

/// What TFLite Micro needs to run a model file that has been verified, or that Carina wrote.
RuntimeNeeds needs_of(const Bytes& file, const Runtime& runtime);

} // namespace carina::micro
