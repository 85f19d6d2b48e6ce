// The Decoder and Simulator components, made of the functions that a family of chips supplies.
#pragma once

#include "ethos_u/instruments/observations.hpp"

#include <carina/plugin.hpp>

namespace carina::ethos_u::decoded {

/// Each is the method of `Decoder` or `Simulator` that has its name.
struct Instruments {
    std::optional<Chip> (*identify)(const Bytes& payload);
    std::string (*disassemble)(const Call& call, bool commands);
    std::vector<Finding> (*check)(const Call& call, bool weights);
    Trace (*trace)(const Call& call);
    void (*run)(const Call& call, std::span<uint8_t> arena, Observations* observations);
    std::vector<JobStores> (*follow_stores)(const Call& call, std::span<const int32_t> layers);
};

/// The calls whose payloads `identify` knows. Throws `Error` for such an operator that TFLite Micro
/// or the driver would refuse, or whose inputs and outputs its stream could not reach.
std::vector<Call> calls_for(const Instruments& chips, const Graph& model);

template <const Instruments& Chips> class StreamDecoder final : public Decoder {
public:
    [[nodiscard]] std::optional<Chip> identify(const Bytes& payload) const override {
        return Chips.identify(payload);
    }
    [[nodiscard]] std::vector<Call> calls(const Graph& model) const override {
        return calls_for(Chips, model);
    }
    [[nodiscard]] std::string disassemble(const Call& call, bool commands) const override {
        return Chips.disassemble(call, commands);
    }
    [[nodiscard]] std::vector<Finding> check(const Call& call, bool weights) const override {
        return Chips.check(call, weights);
    }
    [[nodiscard]] Trace trace(const Call& call) const override { return Chips.trace(call); }
};

template <const Instruments& Chips> class StreamSimulator final : public Simulator {
public:
    void run(const Call& call, std::span<uint8_t> arena) const override {
        Chips.run(call, arena, nullptr);
    }
    [[nodiscard]] std::vector<std::vector<int32_t>>
    run_observed(const Call& call, std::span<uint8_t> arena) const override {
        Observations observations;
        Chips.run(call, arena, &observations);
        return std::move(observations.stored);
    }
    [[nodiscard]] std::vector<ChannelConstants>
    read_constants(const Call& call, std::span<uint8_t> arena) const override {
        Observations observations{.constants = std::vector<ChannelConstants>()};
        Chips.run(call, arena, &observations);
        return std::move(observations.constants).value_or(std::vector<ChannelConstants>());
    }
    [[nodiscard]] std::vector<JobStores>
    follow_stores(const Call& call, std::span<const int32_t> layers) const override {
        return Chips.follow_stores(call, layers);
    }
};

template <const Instruments& Chips>
void add_instruments(Registry& registry, std::string_view family) {
    registry.add<Decoder, StreamDecoder<Chips>>(
        std::string(family),
        "Disassembles, checks and traces any compiler's command streams for this chip.");
    registry.add<Simulator, StreamSimulator<Chips>>(
        std::string(family), "Runs any compiler's command streams for this chip, bit for bit.");
}

} // namespace carina::ethos_u::decoded
