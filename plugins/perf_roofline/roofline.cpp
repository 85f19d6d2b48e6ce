// The roofline model, and the example for model authors. It knows no chip: a job takes as long as
// its arithmetic at the chip's peak rate, or as its bytes at a port's peak rate, whichever is
// longest. No schedule can beat it.
#include <carina/overlap.hpp>
#include <carina/plugin.hpp>

namespace carina {
namespace {

class Roofline : public PerformanceModel {
public:
    explicit Roofline(const Settings& settings) : target_(settings.target) {}

    [[nodiscard]] Cost cost(const Job& job) const override {
        const double arithmetic =
            static_cast<double>(useful_operations(job)) / target_.chip.macs_per_cycle;
        return slowest_of(arithmetic, traffic(job));
    }

    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        Cost result = slowest_of(0, traffic_of(transfer));
        result.cause = Cause::TransferWait;
        return result;
    }

    [[nodiscard]] Issue issue() const override {
        return {.transfers_in_flight = target_.chip.transfers_in_flight};
    }

private:
    /// A port that sets the pace is blamed on its heaviest user.
    [[nodiscard]] Cost slowest_of(double arithmetic, const Traffic& traffic) const {
        Cost result{.cycles = arithmetic, .cause = Cause::Mac};
        std::array<std::pair<double, Cause>, 2> heaviest{};
        const auto move = [&](Memory memory, double bytes, Cause cause) {
            const size_t port = target_.memory.port_index(memory);
            result.port_cycles[port] +=
                bytes / (target_.chip.beat_bytes * target_.memory.ports[port].clock_scale);
            heaviest[port] = std::max(heaviest[port], {bytes, cause});
        };
        for (const Memory memory : {Memory::Constants, Memory::Arena, Memory::Cache}) {
            for (size_t purpose = 0; purpose < purpose_count; ++purpose) {
                move(memory, traffic.read[index_of(memory)][purpose],
                     purpose == index_of(Purpose::FeatureMap) ? Cause::InputFetch
                                                              : Cause::WeightFetch);
                move(memory, traffic.written[index_of(memory)][purpose], Cause::OutputWrite);
            }
        }
        for (size_t port = 0; port < heaviest.size(); ++port) {
            if (result.port_cycles[port] > result.cycles) {
                result.cycles = result.port_cycles[port];
                result.cause = heaviest[port].second;
            }
        }
        return result;
    }

    Target target_;
};

} // namespace
} // namespace carina

CARINA_PLUGIN("perf_roofline", CARINA_VERSION, registry) {
    registry.add<carina::PerformanceModel, carina::Roofline>(
        "roofline", "The longest of the arithmetic and each port's traffic, at their peak rates.");
}
