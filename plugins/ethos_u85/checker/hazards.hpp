// Races between operations. The chip tracks no addresses: two kernels or chains and four DMAs may
// be unfinished at once, and only waits and BLOCKDEP hold a later one back. So this keeps the
// operations that may still be running, and compares each new one with them, byte for byte.
#pragma once

#include "ethos_u/instruments/findings.hpp"
#include "ethos_u85/checker/footprints.hpp"

#include <deque>

namespace carina::ethos_u85::decoded {

class Hazards {
public:
    Hazards(const Accelerator& accelerator, Findings& findings)
        : accelerator_(accelerator), findings_(findings) {}

    void issue(int64_t offset, const KernelOperation& kernel, const KernelBytes& bytes);
    void issue(int64_t offset, const DmaBytes& bytes);
    void issue(const WaitOperation& wait);
    void issue(const BranchOperation& branch);

private:
    struct RunningKernel {
        int64_t offset = 0;
        KernelOperation kernel;
        KernelBytes bytes;
    };
    using Chain = std::vector<RunningKernel>; ///< Or a kernel that is alone.
    struct RunningDma {
        int64_t offset = 0;
        DmaBytes bytes;
    };

    void check_after(const RunningKernel& previous, const KernelOperation& kernel,
                     const KernelBytes& bytes);
    [[nodiscard]] int safe_dependency(const KernelOperation& previous,
                                      const KernelOperation& kernel, const Operand& input) const;
    /// Reports the newest running DMA for which `conflict` names one, and takes it as waited for.
    template <class Conflict> void check_dmas(Conflict conflict);

    const Accelerator& accelerator_;
    Findings& findings_;
    std::deque<Chain> kernels_; ///< The newest first, as are the DMAs.
    std::deque<RunningDma> dmas_;
};

} // namespace carina::ethos_u85::decoded
