// Races between operations. The chip tracks no addresses: two kernels and one or two DMAs may be
// unfinished at once, and only waits and BLOCKDEP hold the later one back. So this keeps the
// operations that may still be running, and compares each new one with them, byte for byte.
#pragma once

#include "ethos_u/instruments/findings.hpp"
#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/checker/kernel_bytes.hpp"

namespace carina::ethos_u::decoded {

class Hazards {
public:
    Hazards(const Accelerator& accelerator, Findings& findings)
        : accelerator_(accelerator), findings_(findings) {}

    void issue(int64_t offset, const KernelOperation& kernel, const KernelBytes& bytes);
    void issue(int64_t offset, const DmaOperation& dma);
    void issue(const WaitOperation& wait);

private:
    struct RunningKernel {
        int64_t offset = 0;
        KernelOperation kernel;
        KernelBytes bytes;
    };
    struct RunningDma {
        int64_t offset = 0;
        DmaOperation dma;
    };

    /// The last two of a unit's operations, of which `count` may be unfinished.
    template <class Entry> struct Running {
        std::array<Entry, 2> entries;
        int newest = 0, count = 0;

        /// 0 is the newest.
        [[nodiscard]] const Entry& at(int age) const { return entries[newest ^ age]; }
        Entry& push(int capacity) {
            newest ^= 1;
            count = count < capacity ? count + 1 : capacity;
            return entries[newest];
        }
    };

    /// What the two share, for a message; empty if they may run at once.
    [[nodiscard]] std::string_view conflict(const KernelOperation& kernel, const KernelBytes& bytes,
                                            const DmaOperation& dma) const;
    void check_after(const RunningKernel& previous, const KernelOperation& kernel,
                     const KernelBytes& bytes);

    const Accelerator& accelerator_;
    Findings& findings_;
    Running<RunningKernel> kernels_;
    Running<RunningDma> dmas_;
};

} // namespace carina::ethos_u::decoded
