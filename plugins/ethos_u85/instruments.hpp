// The functions behind the Ethos-U85's Decoder and Simulator.
#pragma once

#include "ethos_u/instruments/components.hpp"

namespace carina::ethos_u85::decoded {

extern const ethos_u::decoded::Instruments instruments;

std::string disassemble(const Call& call, bool commands);
Trace trace_of(const Call& call);
std::vector<Finding> check_call(const Call& call, bool weights);
void simulate(const Call& call, std::span<uint8_t> arena,
              ethos_u::decoded::Observations* observations = nullptr);
std::vector<JobStores> follow_stores(const Call& call, std::span<const int32_t> layers);

} // namespace carina::ethos_u85::decoded
