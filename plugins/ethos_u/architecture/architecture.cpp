#include "ethos_u/architecture/architecture.hpp"

#include "ethos_u/architecture/finish.hpp"
#include "ethos_u/lowering/lower.hpp"

namespace carina::ethos_u {

EthosArchitecture::EthosArchitecture(const Settings& settings, Chip chip,
                                     std::unique_ptr<Packer> packer)
    : target_(settings.target), lowering_{.exact = settings.options.flag("exact"),
                                          .cpu_operators = settings.options.list("cpu_operators"),
                                          .edition = settings.edition,
                                          .proven_only =
                                              settings.target.proven_only && settings.edition >= 2,
                                          .runtime = settings.target.runtime},
      packer_(std::move(packer)) {
    target_.chip = std::move(chip);
}

Lowering EthosArchitecture::lower(const Graph& graph, Form form) const {
    LoweringOptions options = lowering_;
    options.form = form;
    Lowering lowering = ethos_u::lower(graph, target_, dialect(), options);
    lowering.workload = finish_workload(*packer_, target_, std::move(lowering.workload));
    amend(lowering);
    return lowering;
}

std::string EthosArchitecture::operator_manual() const {
    return ethos_u::operator_manual(dialect());
}

std::vector<ConstantNeed> EthosArchitecture::constants(const Workload& workload, TaskId task,
                                                       const Block& block, Range channels) const {
    return constants_of(*packer_, workload, workload.tasks[task], block, channels);
}

Packed EthosArchitecture::pack(const Workload& workload, TaskId task, const Block& block,
                               Range channels, ConstantRole role) const {
    return pack_constant(*packer_, workload, workload.tasks[task], block, channels, role);
}

void EthosArchitecture::describe_constants(const Task& task, Job& job) const {
    if (has_weights(task.kind)) {
        job.weight_bytes = packer_->weight_bytes(task, job.block, job.output.shape.c);
        job.scale_bytes = packer_->scale_bytes(job.block, job.output.shape.c);
    }
}

std::vector<OptionSpec> architecture_options(const std::vector<std::string>& macs) {
    return {
        {"macs", int64_t{256}, "Multiply-accumulates per cycle.", macs},
        {"exact", false,
         "Leave on the CPU each operator whose result could differ from the reference kernel's."},
        {.name = "cpu_operators",
         .default_value = std::vector<std::string>{},
         .help = "Operators to leave on the CPU, by type (SOFTMAX) or by the name of their output.",
         .names_operators = true}};
}

std::vector<int> even_sizes(int extent, int unit, int largest) {
    std::vector<int> sizes;
    for (int size = std::min(round_up(extent, unit), largest); size > 0; size -= unit) {
        const bool even = round_up(divide_up(extent, divide_up(extent, size)), unit) == size;
        if (even && (sizes.empty() || extent % size == 0 || size * 4 <= sizes.back() * 3)) {
            sizes.push_back(size);
        }
    }
    return sizes;
}

} // namespace carina::ethos_u
