#include "pipeline/estimate.hpp"

#include "pipeline/checked_components.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina {
namespace {

/// For each event, the layer that `owners` gives the jobs and transfers. A wait is for the sake of
/// what follows it, and the last ones for what came before.
std::vector<int> spread_over_waits(const Trace& trace, const std::vector<int>& owners) {
    const auto waits = std::ranges::count_if(
        trace, [](const Event& event) { return std::holds_alternative<Wait>(event.what); });
    if (owners.size() + static_cast<size_t>(waits) != trace.size()) {
        throw Error("the metadata entry 'carina' does not match the commands");
    }
    std::vector<int> layers;
    size_t next = 0;
    for (size_t i = 0; i < trace.size() && !owners.empty(); ++i) {
        layers.push_back(owners[std::min(next, owners.size() - 1)]);
        next += std::holds_alternative<Wait>(trace[i].what) ? 0 : 1;
    }
    return layers;
}

/// Adds a layer for each job, and gives the layer of each job and transfer.
std::vector<int> add_layer_per_job(const Trace& trace, std::vector<LayerEstimate>& layers) {
    std::vector<int> owners;
    const size_t first = layers.size();
    for (const Event& event : trace) {
        if (!std::holds_alternative<Wait>(event.what)) {
            owners.push_back(static_cast<int>(layers.size()));
        }
        if (const Job* job = std::get_if<Job>(&event.what)) {
            layers.push_back({.name = fmt::format("job {}", layers.size()),
                              .type = std::string(job->operation.empty() ? name_of(job->kind)
                                                                         : job->operation)});
        }
    }
    if (layers.size() == first) {
        layers.push_back({.name = "transfers", .type = "transfer"});
    }
    for (int& owner : owners) {
        owner = std::min(owner, static_cast<int>(layers.size()) - 1);
    }
    return owners;
}

void charge(LayerEstimate& layer, const Event& event, const EventTime& time) {
    for (size_t cause = 0; cause < cause_count; ++cause) {
        layer.cycles_by_cause[cause] += time.cycles[cause];
        layer.cycles += time.cycles[cause];
    }
    for (size_t memory = 0; memory < memory_count; ++memory) {
        for (size_t purpose = 0; purpose < purpose_count; ++purpose) {
            layer.traffic.read[memory][purpose] += time.traffic.read[memory][purpose];
            layer.traffic.written[memory][purpose] += time.traffic.written[memory][purpose];
        }
    }
    if (const Job* job = std::get_if<Job>(&event.what)) {
        layer.operations += useful_operations(*job);
        ++layer.jobs;
    }
}

} // namespace

std::vector<Trace> traces_of(const Decoder& decoder, const std::vector<Call>& calls) {
    std::vector<Trace> traces;
    for (const Call& call : calls) {
        traces.push_back(decoder.trace(call));
    }
    return traces;
}

Estimate make_estimate(const Choice& model, const Target& target, const std::vector<Trace>& traces,
                       const std::optional<Annotations>& annotations) {
    Estimate estimate{.model = model.name()};
    if (annotations) {
        if (annotations->events.size() != traces.size()) {
            throw Error("the metadata entry 'carina' does not match the number of calls");
        }
        for (const auto& [name, type] : annotations->layers) {
            estimate.layers.push_back({.name = name, .type = type});
        }
    }
    const auto judge = make_performance_model(model, target);
    for (size_t call = 0; call < traces.size(); ++call) {
        const Trace& trace = traces[call];
        const Timing timing = judge->time(trace);
        const std::vector<int> layers =
            spread_over_waits(trace, annotations ? annotations->events[call]
                                                 : add_layer_per_job(trace, estimate.layers));
        for (size_t i = 0; i < layers.size(); ++i) {
            const EventTime& time = timing.events[i];
            charge(estimate.layers[static_cast<size_t>(layers[i])], trace[i], time);
            if (!std::holds_alternative<Wait>(trace[i].what)) {
                estimate.activities.push_back(
                    {layers[i], std::holds_alternative<Transfer>(trace[i].what),
                     estimate.cycles + time.start, estimate.cycles + time.end});
            }
        }
        estimate.cycles += timing.cycles;
    }
    return estimate;
}

} // namespace carina
