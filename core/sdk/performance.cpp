// The names of causes and purposes, and what a performance model does by default.
#include <carina/overlap.hpp>

namespace carina {
namespace {

double size_bytes(const Access& access) {
    return static_cast<double>(access.shape.elements()) * access.element_bytes;
}

} // namespace

std::string_view name_of(Cause cause) {
    static constexpr std::array<std::string_view, cause_count> names{
        "mac",          "output-stage", "weight-decode", "weight-fetch", "input-fetch",
        "output-write", "dependency",   "transfer-wait", "command-fetch"};
    return names[index_of(cause)];
}

std::string_view name_of(Purpose purpose) {
    static constexpr std::array<std::string_view, purpose_count> names{
        "feature-map", "weights", "scales", "tables", "commands"};
    return names[index_of(purpose)];
}

int64_t useful_operations(const Job& job) {
    if (job.operations > 0) {
        return job.operations;
    }
    return job.output.shape.elements() * job.kernel.height * job.kernel.width *
           (sums_depth(job.kind) ? job.input.shape.c : 1);
}

Traffic PerformanceModel::traffic(const Job& job) const {
    constexpr size_t feature_map = index_of(Purpose::FeatureMap);
    Traffic traffic;
    traffic.read[index_of(job.input.memory)][feature_map] += size_bytes(job.input);
    if (job.second) {
        traffic.read[index_of(job.second->memory)][feature_map] += size_bytes(*job.second);
    }
    for (const Access& input : job.more_inputs) {
        traffic.read[index_of(input.memory)][feature_map] += size_bytes(input);
    }
    traffic.read[index_of(job.weight_memory)][index_of(Purpose::Weights)] =
        static_cast<double>(job.weight_bytes);
    traffic.read[index_of(job.scale_memory)][index_of(Purpose::Scales)] =
        static_cast<double>(job.scale_bytes);
    traffic.written[index_of(job.output.memory)][feature_map] = size_bytes(job.output);
    return traffic;
}

std::vector<Cost> PerformanceModel::costs(std::span<const Job> jobs) const {
    std::vector<Cost> all;
    all.reserve(jobs.size());
    for (const Job& job : jobs) {
        all.push_back(cost(job));
    }
    return all;
}

Timing PerformanceModel::time(const Trace& trace) const {
    return time_with_overlap(*this, trace, issue());
}

} // namespace carina
