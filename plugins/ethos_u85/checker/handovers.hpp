// What one kernel leaves on the chip for the next: values in a chaining buffer, or accumulators.
// What the next then computes is defined only if these rules hold, so the simulator applies them.
#pragma once

#include "ethos_u85/checker/operation_rules.hpp"

namespace carina::ethos_u85::decoded {

class Handovers {
public:
    explicit Handovers(Findings& findings) : findings_(findings) {}

    /// Whether the last kernel has left its chain unfinished.
    [[nodiscard]] bool in_chain() const { return !chain_.empty(); }
    void issue(const Operation& operation);
    /// At the end of the stream.
    void finish();

private:
    void issue(const KernelOperation& kernel);
    void continue_chain(const KernelOperation& kernel);
    void take_accumulators(const KernelOperation& kernel);

    Findings& findings_;
    std::vector<KernelOperation> chain_;    ///< The unfinished one.
    std::optional<KernelOperation> keeper_; ///< The last kernel, if it kept its accumulators.
};

} // namespace carina::ethos_u85::decoded
