// Components that throw, or that give answers which cannot be.
#include "nonsense.hpp"

#include <carina/exporter.hpp>
#include <carina/scheduler.hpp>

#include <cmath>
#include <stdexcept>

namespace carina {
namespace {

struct ThrowingScheduler : Scheduler {
    Schedule schedule(Problem& /*problem*/) const override { throw std::out_of_range("slipped"); }
};

struct NumberThrower : Scheduler {
    Schedule schedule(Problem& /*problem*/) const override { throw 42; }
};

struct StillbornScheduler : ThrowingScheduler {
    StillbornScheduler() { throw std::runtime_error("slipped"); }
};

struct ThrowingModel : PerformanceModel {
    [[nodiscard]] Cost cost(const Job& /*job*/) const override {
        throw std::runtime_error("slipped");
    }
    [[nodiscard]] Cost cost(const Transfer& /*transfer*/) const override { return {}; }
};

struct SenselessModel : ThrowingModel {
    [[nodiscard]] Cost cost(const Job& /*job*/) const override { return {.cycles = NAN}; }
    [[nodiscard]] Timing time(const Trace& /*trace*/) const override { return {}; }
};

/// It is no fault, but it knows nothing of the board: a port always moves one byte a cycle.
struct BlindModel : PerformanceModel {
    [[nodiscard]] Cost cost(const Job& job) const override {
        const auto fetch =
            static_cast<double>(job.weight_memory == Memory::Constants ? job.weight_bytes : 0);
        return {
            2 * fetch + static_cast<double>(useful_operations(job)) / 64, Cause::Mac, {0, fetch}};
    }
    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        const auto cycles = static_cast<double>(transfer.size_bytes);
        return {cycles, Cause::TransferWait, {0, cycles}};
    }
};

struct BreakingPass : Pass {
    [[nodiscard]] Graph run(Graph graph) const override {
        graph.operators.front().inputs.front() = TensorId{1 << 20};
        return graph;
    }
};

/// Its Graph is valid, so only a comparison with the source shows the fault.
struct ShiftingPass : Pass {
    [[nodiscard]] Graph run(Graph graph) const override {
        for (float& scale : graph.tensors[graph.outputs.front()].quantisation.scales) {
            scale *= 2;
        }
        return graph;
    }
};

struct ThrowingExporter : Exporter {
    [[nodiscard]] std::vector<OutputFile> run(const Compilation& /*compilation*/,
                                              const Simulator& /*simulator*/) const override {
        throw std::runtime_error("slipped");
    }
};

} // namespace
} // namespace carina

CARINA_PLUGIN("faulty", "1", registry) {
    using namespace carina;
    registry.add<Scheduler, ThrowingScheduler>("throws", "Throws.");
    registry.add<Scheduler, NumberThrower>("throws-number", "Throws what is no exception.");
    registry.add<Scheduler, StillbornScheduler>("throws-early", "Throws from its constructor.");
    registry.add<PerformanceModel, ThrowingModel>("throws", "Throws.");
    registry.add<PerformanceModel, SenselessModel>("senseless", "Gives no number and no events.");
    registry.add<PerformanceModel, BlindModel>("blind", "Ignores the board's timing.");
    registry.add<Pass, BreakingPass>("breaks", "Points an operator at no tensor.");
    registry.add<Pass, ShiftingPass>("shifts", "Changes what the model computes.");
    registry.add<Exporter, ThrowingExporter>("throws", "Throws.");
    register_nonsense(registry);
}
