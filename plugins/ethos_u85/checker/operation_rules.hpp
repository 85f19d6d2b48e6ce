// The rules that each operation must keep by itself. What it does is defined only if it keeps the
// first two groups, so the simulator applies those too.
#pragma once

#include "ethos_u/instruments/address_checks.hpp"
#include "ethos_u85/checker/footprints.hpp"

#include <fmt/format.h>

namespace carina::ethos_u85::decoded {

/// Reports the rules that one kernel breaks, under its name.
class KernelRules {
public:
    KernelRules(const KernelOperation& kernel, Findings& findings)
        : kernel_(kernel), findings_(findings) {}

    template <class... Arguments>
    void require(bool holds, Rule rule, fmt::format_string<const Arguments&...> text,
                 const Arguments&... values) {
        if (!holds) [[unlikely]] {
            report(rule, text, fmt::make_format_args(values...));
        }
    }

protected:
    const KernelOperation& kernel_;

private:
    void report(Rule rule, fmt::string_view text, fmt::format_args values);

    Findings& findings_;
};

/// Windows, types, scales and activations: all within the limits, and of known effect.
void check_fields(const KernelOperation& kernel, Findings& findings);

/// Alignment, the bounds of regions, and outputs that lie on the operation's own inputs.
void check_addresses(const Accelerator& accelerator, const RegionSizes& sizes,
                     const KernelOperation& kernel, const KernelBytes& bytes, Findings& findings);
void check_addresses(const RegionSizes& sizes, const DmaOperation& dma, const DmaBytes& bytes,
                     Findings& findings);
/// Whether the kernel, which ends a chain or is alone, writes over what `reader` has yet to read.
void check_overlap(const KernelOperation& kernel, const Footprint& output,
                   const KernelOperation& reader, const KernelBytes& bytes, Findings& findings);

/// The block suits the micro-block and the operation, and fits the buffers. In a chain, this holds
/// only for the first operation.
void check_block(const Accelerator& accelerator, const KernelOperation& kernel, Findings& findings);

} // namespace carina::ethos_u85::decoded
