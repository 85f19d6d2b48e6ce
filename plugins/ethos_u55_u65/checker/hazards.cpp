#include "ethos_u55_u65/checker/hazards.hpp"

#include "ethos_u55_u65/checker/tables.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

constexpr int kernels_in_flight = 2, max_block_dependency = 3;

/// With a dependency of k, job f of a kernel may fetch while the last k - f blocks of the one
/// before are unwritten. A job is one IFM slice of one OFM block. Returns the largest safe k, or
/// the kernel's own if that is safe.
int safe_dependency(const KernelOperation& previous, const KernelOperation& kernel,
                    const FeatureMap& input, int slice) {
    const BlockWalk written = blocks_of(previous), made = blocks_of(kernel);
    int safe = kernel.block_dependency;
    const int last_count = static_cast<int>(std::min<int64_t>(safe, written.count()));
    std::array<Footprint, max_block_dependency> last_blocks;
    for (int back = 0; back < last_count; ++back) {
        last_blocks[back] = Footprint(previous.ofm, written[written.count() - 1 - back]);
    }
    const int slices = sums_depth(kernel.kind) ? divide_up(input.depth, slice) : 1;
    for (int job = 0; job < safe && job / slices < made.count(); ++job) {
        Box box = box_under(kernel, input, made[job / slices]);
        if (sums_depth(kernel.kind)) {
            const int first = job % slices * slice;
            box.c = {first, std::min(first + slice, input.depth)};
        }
        const Footprint read(input, box);
        for (int back = 0; back < last_count && job + back < safe; ++back) {
            if (read.meets(last_blocks[back])) {
                safe = job + back;
            }
        }
    }
    return safe;
}

/// Vela's Python core is bolder: it takes a job to read no more of its window than a block can
/// span, and a 32-bit REDUCE_SUM to go 8 channels at a time. The chip may well agree.
bool is_safe_if_jobs_are_smaller(const KernelOperation& previous, KernelOperation kernel,
                                 const FeatureMap& input) {
    constexpr int max_rows = 32, max_columns = 64, wide_slice = 8;
    kernel.y.span = std::min(kernel.y.span, max_rows);
    kernel.x.span = std::min(kernel.x.span, max_columns);
    const int slice = input.element_bytes == 4 ? wide_slice : kernel.slice_depth();
    return safe_dependency(previous, kernel, input, slice) == kernel.block_dependency;
}

template <class Meets> bool any_stream(const KernelOperation& kernel, Meets meets) {
    return has_weights(kernel.kind) && (std::ranges::any_of(kernel.weights, meets) ||
                                        std::ranges::any_of(kernel.scales, meets));
}

bool conflict_between(const DmaOperation& a, const DmaOperation& b) {
    if (a.to_shram && b.to_shram) {
        return meet({0, a.destination.base, a.destination.length},
                    {0, b.destination.base, b.destination.length});
    }
    return (!a.to_shram && meet(a.destination, b.source)) ||
           (!b.to_shram && meet(b.destination, a.source)) ||
           (!a.to_shram && !b.to_shram && meet(a.destination, b.destination));
}

} // namespace

std::string_view Hazards::conflict(const KernelOperation& kernel, const KernelBytes& bytes,
                                   const DmaOperation& dma) const {
    const Extent& to = dma.destination;
    if (bytes.ofm.meets(dma.source)) {
        return "reads the kernel's OFM";
    }
    if (dma.to_shram) {
        if (destroys_tables(accelerator_, kernel)) {
            return "writes banks that a kernel without a table may use";
        }
        return kernel.table_slots().meets(slots_holding(table_start(accelerator_, to), to.length))
                   ? "writes the kernel's table"
                   : "";
    }
    if (bytes.ofm.meets(to)) {
        return "writes the kernel's OFM";
    }
    if (bytes.ifm.meets(to) || bytes.ifm2.meets(to)) {
        return "writes an input of the kernel";
    }
    return any_stream(kernel, [&](const Extent& stream) { return meet(stream, to); })
               ? "writes the kernel's weights or scales"
               : "";
}

void Hazards::check_after(const RunningKernel& previous, const KernelOperation& kernel,
                          const KernelBytes& bytes) {
    const Footprint& written = previous.bytes.ofm;
    if (any_stream(kernel, [&](const Extent& stream) { return written.meets(stream); })) {
        findings_.add(Rule::MissingKernelWait,
                      fmt::format("its weights or scales are the OFM of the kernel at {:#x}; it "
                                  "needs KERNEL_WAIT 0",
                                  previous.offset));
    }
    if (kernel.block_dependency == 0) {
        return;
    }
    if (previous.kernel.uses_table() && destroys_tables(accelerator_, kernel)) {
        findings_.add(Rule::BlockDependency,
                      fmt::format("BLOCKDEP is {}, but it may overwrite the table that the kernel "
                                  "at {:#x} is using; it needs 0",
                                  kernel.block_dependency, previous.offset));
    }
    const auto check_input = [&](std::string_view what, const FeatureMap& input) {
        const int safe = safe_dependency(previous.kernel, kernel, input, kernel.slice_depth());
        if (safe < kernel.block_dependency) {
            const bool doubtful = is_safe_if_jobs_are_smaller(previous.kernel, kernel, input);
            findings_.add(doubtful ? Rule::WindowDependency : Rule::BlockDependency,
                          fmt::format("BLOCKDEP is {}, but its {} starts with bytes that the "
                                      "kernel at {:#x} writes last; at most {} is safe",
                                      kernel.block_dependency, what, previous.offset, safe));
        }
    };
    if (written.meets(bytes.ifm)) {
        check_input("IFM", kernel.ifm);
    }
    if (written.meets(bytes.ifm2)) {
        check_input("IFM2", kernel.ifm2);
    }
}

void Hazards::issue(int64_t offset, const KernelOperation& kernel, const KernelBytes& bytes) {
    for (int age = 0; age < dmas_.count; ++age) {
        const RunningDma& running = dmas_.at(age);
        if (const std::string_view what = conflict(kernel, bytes, running.dma); !what.empty()) {
            findings_.add(Rule::MissingDmaWait,
                          fmt::format("the DMA at {:#x} {} and may be unfinished; it needs "
                                      "DMA_WAIT {}",
                                      running.offset, what, age));
            dmas_.count = age; // One missing wait is one finding.
        }
    }
    if (kernels_.count > 0) {
        check_after(kernels_.at(0), kernel, bytes);
    }
    RunningKernel& entry = kernels_.push(kernels_in_flight);
    entry.offset = offset;
    entry.kernel = kernel;
    entry.bytes = bytes;
}

void Hazards::issue(int64_t offset, const DmaOperation& dma) {
    for (int age = 0; age < kernels_.count; ++age) {
        const RunningKernel& running = kernels_.at(age);
        if (const auto what = conflict(running.kernel, running.bytes, dma); !what.empty()) {
            findings_.add(Rule::MissingKernelWait,
                          fmt::format("the kernel at {:#x} may be unfinished, and this DMA {}; it "
                                      "needs KERNEL_WAIT {}",
                                      running.offset, what, age));
            kernels_.count = age;
        }
    }
    if (accelerator_.transfers_in_flight > 1 && dmas_.count > 0 &&
        conflict_between(dmas_.at(0).dma, dma)) {
        findings_.add(Rule::MissingDmaWait,
                      fmt::format("the DMA at {:#x} shares bytes with this one and may be "
                                  "unfinished; it needs DMA_WAIT 0",
                                  dmas_.at(0).offset));
        dmas_.count = 0;
    }
    dmas_.push(accelerator_.transfers_in_flight) = {offset, dma};
}

void Hazards::issue(const WaitOperation& wait) {
    int& count = wait.for_dma ? dmas_.count : kernels_.count;
    count = std::min(count, wait.remaining);
}

} // namespace carina::ethos_u::decoded
