// The Decoder and Simulator components of both chips.
#include "ethos_u55_u65/instruments.hpp"
#include "ethos_u55_u65/checker/checker.hpp"
#include "ethos_u55_u65/components.hpp"
#include "ethos_u55_u65/decoder/disassembler.hpp"
#include "ethos_u55_u65/decoder/trace.hpp"
#include "ethos_u55_u65/simulator/simulator.hpp"

namespace carina::ethos_u::decoded {

constexpr Instruments instruments{
    .identify =
        [](const Bytes& payload) {
            const auto unwrapped = try_unwrap(payload.span());
            return unwrapped ? std::optional(chip_of(*unwrapped->accelerator)) : std::nullopt;
        },
    .disassemble =
        [](const Call& call, bool commands) {
            return (commands ? list_commands : list_operations)(unwrap(call.payload.span()));
        },
    .check = check_call,
    .trace = [](const Call& call) { return trace_of(unwrap(call.payload.span())); },
    .run = simulate,
    .follow_stores = follow_stores};

} // namespace carina::ethos_u::decoded

void carina::ethos_u::register_instruments(Registry& registry) {
    decoded::add_instruments<decoded::instruments>(registry, accelerators().front().family);
}
