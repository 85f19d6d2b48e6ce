// The Decoder component.
#include "ethos_u/checker/checker.hpp"
#include "ethos_u/commands/calls.hpp"
#include "ethos_u/commands/disassembler.hpp"
#include "ethos_u/commands/trace.hpp"
#include "ethos_u/components.hpp"

namespace carina::ethos_u {
namespace {

class StreamDecoder final : public Decoder {
public:
    [[nodiscard]] std::optional<Chip> identify(const Bytes& payload) const override {
        const auto unwrapped = decoded::try_unwrap(payload.span());
        return unwrapped ? std::optional(chip_of(*unwrapped->accelerator)) : std::nullopt;
    }

    [[nodiscard]] std::vector<Call> calls(const Graph& model) const override {
        return decoded::calls_in(model);
    }

    [[nodiscard]] std::string disassemble(const Call& call, bool commands) const override {
        const decoded::Payload payload = decoded::unwrap(call.payload.span());
        return commands ? decoded::list_commands(payload) : decoded::list_operations(payload);
    }

    [[nodiscard]] std::vector<Finding> check(const Call& call, bool weights) const override {
        return decoded::check_call(call, weights);
    }

    [[nodiscard]] Trace trace(const Call& call) const override {
        return decoded::trace_of(decoded::unwrap(call.payload.span()));
    }
};

} // namespace

void register_decoder(Registry& registry) {
    registry.add<Decoder, StreamDecoder>(
        std::string(accelerators().front().family),
        "Disassembles, checks and traces any compiler's command streams for this chip.");
}

} // namespace carina::ethos_u
