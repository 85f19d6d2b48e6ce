// The Decoder and Simulator components of both chips.
#include "ethos_u55_u65/checker/checker.hpp"
#include "ethos_u55_u65/components.hpp"
#include "ethos_u55_u65/decoder/disassembler.hpp"
#include "ethos_u55_u65/decoder/trace.hpp"
#include "ethos_u55_u65/simulator/simulator.hpp"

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

class StreamSimulator final : public Simulator {
public:
    void run(const Call& call, std::span<uint8_t> arena) const override {
        decoded::simulate(call, arena);
    }

    [[nodiscard]] decoded::Observations run_observed(const Call& call,
                                                     std::span<uint8_t> arena) const override {
        decoded::Observations observations;
        decoded::simulate(call, arena, &observations);
        return observations;
    }

    [[nodiscard]] std::vector<JobStores>
    follow_stores(const Call& call, std::span<const int32_t> layers) const override {
        return decoded::follow_stores(call, layers);
    }
};

} // namespace

void register_instruments(Registry& registry) {
    const std::string family(accelerators().front().family);
    registry.add<Decoder, StreamDecoder>(
        family, "Disassembles, checks and traces any compiler's command streams for this chip.");
    registry.add<Simulator, StreamSimulator>(
        family, "Runs any compiler's command streams for this chip, bit for bit.");
}

} // namespace carina::ethos_u
