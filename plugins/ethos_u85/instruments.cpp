#include "ethos_u85/instruments.hpp"

#include "ethos_u85/components.hpp"
#include "ethos_u85/decoder/operation.hpp"

namespace carina::ethos_u85::decoded {

constexpr Instruments instruments{
    .identify =
        [](const Bytes& payload) {
            const auto unwrapped = try_unwrap(payload.span());
            return unwrapped ? std::optional(chip_of(*unwrapped->accelerator)) : std::nullopt;
        },
    .disassemble = disassemble,
    .check = check_call,
    .trace = trace_of,
    .run = simulate,
    .follow_stores = follow_stores};

} // namespace carina::ethos_u85::decoded

void carina::ethos_u85::register_instruments(Registry& registry) {
    decoded::add_instruments<decoded::instruments>(registry, family_name);
}
