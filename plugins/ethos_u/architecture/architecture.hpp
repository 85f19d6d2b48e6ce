// What the Architecture components of all chips have in common.
#pragma once

#include "ethos_u/architecture/packing.hpp"
#include "ethos_u/lowering/sketch/dialect.hpp"

#include <carina/plugin.hpp>

namespace carina::ethos_u {

class EthosArchitecture : public Architecture {
public:
    [[nodiscard]] Chip chip() const final { return target_.chip; }
    [[nodiscard]] Lowering lower(const Graph& graph, Form form) const final;
    [[nodiscard]] std::string operator_manual() const final;
    [[nodiscard]] std::vector<ConstantNeed> constants(const Workload& workload, TaskId task,
                                                      const Block& block,
                                                      Range channels) const final;
    [[nodiscard]] Packed pack(const Workload& workload, TaskId task, const Block& block,
                              Range channels, ConstantRole role) const final;

protected:
    EthosArchitecture(const Settings& settings, Chip chip, std::unique_ptr<Packer> packer);

    [[nodiscard]] virtual Dialect dialect() const = 0;
    /// Adds what only this chip asks of the finished tasks and their buffers.
    virtual void amend(Lowering& lowering) const = 0;

    /// Sets the job's bytes of weights and scales, if it has any.
    void describe_constants(const Task& task, Job& job) const;
    [[nodiscard]] const Target& target() const { return target_; }

private:
    Target target_;
    LoweringOptions lowering_;
    std::unique_ptr<Packer> packer_;
};

/// The accelerator that the option `macs` names.
template <class Accelerator>
const Accelerator& accelerator_for(const Settings& settings, std::span<const Accelerator> all) {
    const int64_t macs = settings.options.integer("macs");
    const auto found = std::ranges::find(all, macs, &Accelerator::macs);
    if (found == all.end()) {
        throw Error("this chip has no size with " + std::to_string(macs) + " MACs");
    }
    return *found;
}

std::vector<OptionSpec> architecture_options(const std::vector<std::string>& macs);

/// `own` are the chip's further options.
template <class Implementation, class Accelerator>
void add_architecture(Registry& registry, std::string_view family, std::span<const Accelerator> all,
                      const std::vector<OptionSpec>& own = {}) {
    std::vector<std::string> macs;
    for (const Accelerator& accelerator : all) {
        macs.push_back(std::to_string(accelerator.macs));
    }
    std::vector<OptionSpec> options = architecture_options(macs);
    options.insert(options.end(), own.begin(), own.end());
    registry.add<Architecture, Implementation>(
        std::string(family), "Lowers operators to the NPU's operations.", std::move(options));
}

/// Falling sizes that cut `extent` into nearly equal parts, in steps of about a quarter. Sizes that
/// leave no remainder are never passed over. They are the sides of the blocks worth trying.
std::vector<int> even_sizes(int extent, int unit, int largest);

} // namespace carina::ethos_u
