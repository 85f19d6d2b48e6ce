#include "ethos_u85/checker/hazards.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace carina::ethos_u85::decoded {
namespace {

bool streams_meet(const KernelOperation& kernel, const Footprint& bytes) {
    return bytes.meets(kernel.scales) ||
           std::ranges::any_of(kernel.weights,
                               [&](const Extent& stream) { return bytes.meets(stream); });
}

/// What the two share, for a message; empty if they may run at once.
std::string_view conflict(const KernelOperation& kernel, const KernelBytes& bytes,
                          const DmaBytes& dma) {
    if (bytes.ofm.meets(dma.source) || bytes.ofm.meets(dma.indices)) {
        return "reads the kernel's OFM";
    }
    if (kernel.table_slots().meets(dma.table_slots)) {
        return "writes the kernel's table";
    }
    if (bytes.ofm.meets(dma.destination)) {
        return "writes the kernel's OFM";
    }
    if (bytes.ifm.meets(dma.destination) || bytes.ifm2.meets(dma.destination)) {
        return "writes an input of the kernel";
    }
    return streams_meet(kernel, dma.destination) ? "writes the kernel's weights or scales" : "";
}

bool writes_what_it_touches(const DmaBytes& writer, const DmaBytes& other) {
    const Footprint& written = writer.destination;
    return writer.table_slots.meets(other.table_slots) || written.meets(other.destination) ||
           written.meets(other.source) || written.meets(other.indices);
}

template <class Entries> void keep_newest(Entries& entries, size_t count) {
    while (entries.size() > count) {
        entries.pop_back();
    }
}

} // namespace

// With a dependency of k, job f of a kernel may fetch while the last k - f blocks of the one before
// are unwritten. A job is one IFM slice of one OFM block.
int Hazards::safe_dependency(const KernelOperation& previous, const KernelOperation& kernel,
                             const Operand& input) const {
    const BlockWalk written = blocks_of(previous), made = blocks_of(kernel);
    const bool is_sliced =
        kernel.opcode.sums_depth() && (&input == &kernel.ifm || !kernel.opcode.has_weights());
    const int slice = kernel.slice_depth(accelerator_);
    const int slices = kernel.opcode.sums_depth() ? divide_up(kernel.ifm.depth, slice) : 1;
    int safe = kernel.block_dependency;
    for (int job = 0; job < safe && job / slices < made.count(); ++job) {
        Box box = box_under(kernel, input, made[job / slices]);
        if (is_sliced) {
            const bool backwards = job / slices % made.deep() % 2 == 1;
            const int first = (backwards ? slices - 1 - job % slices : job % slices) * slice;
            box.c = {first, std::min(first + slice, input.depth)};
        }
        const Footprint read(input, box);
        for (int back = 0; back < written.count() && job + back < safe; ++back) {
            if (read.meets(Footprint(previous.ofm,
                                     box_stored(previous, written[written.count() - 1 - back])))) {
                safe = job + back;
            }
        }
    }
    return safe;
}

void Hazards::check_after(const RunningKernel& previous, const KernelOperation& kernel,
                          const KernelBytes& bytes) {
    const Footprint& written = previous.bytes.ofm;
    if (streams_meet(kernel, written)) {
        findings_.add(
            Rule::MissingKernelWait,
            fmt::format(
                "its weights or scales are the OFM of the kernel at {:#x}; it needs KERNEL_WAIT 0",
                previous.offset));
    }
    const auto check_input = [&](std::string_view what, const Operand& input,
                                 const Footprint& read) {
        const int safe = written.meets(read) ? safe_dependency(previous.kernel, kernel, input)
                                             : kernel.block_dependency;
        if (safe < kernel.block_dependency) {
            findings_.add(Rule::BlockDependency,
                          fmt::format("BLOCKDEP is {}, but its {} starts with bytes that the "
                                      "kernel at {:#x} writes last; at most {} is safe",
                                      kernel.block_dependency, what, previous.offset, safe));
        }
    };
    check_input("IFM", kernel.ifm, bytes.ifm);
    check_input("IFM2", kernel.ifm2, bytes.ifm2);
}

template <class Conflict> void Hazards::check_dmas(Conflict conflict) {
    for (size_t age = 0; age < dmas_.size(); ++age) {
        if (const std::string_view what = conflict(dmas_[age].bytes); !what.empty()) {
            findings_.add(
                Rule::MissingDmaWait,
                fmt::format("the DMA at {:#x} {} and may be unfinished; it needs DMA_WAIT {}",
                            dmas_[age].offset, what, age));
            keep_newest(dmas_, age);
        }
    }
}

void Hazards::issue(int64_t offset, const KernelOperation& kernel, const KernelBytes& bytes) {
    check_dmas([&](const DmaBytes& dma) { return conflict(kernel, bytes, dma); });
    if (kernels_.empty() || !kernels_.front().back().kernel.ofm.is_chained() ||
        std::ssize(kernels_.front()) == max_chain_operations) {
        kernels_.emplace_front();
        keep_newest(kernels_, kernels_in_flight);
    }
    if (kernels_.size() > 1) {
        check_after(kernels_[1].back(), kernel, bytes);
    }
    kernels_.front().push_back({offset, kernel, bytes});
}

void Hazards::issue(int64_t offset, const DmaBytes& bytes) {
    for (size_t age = 0; age < kernels_.size(); ++age) {
        for (const RunningKernel& running : kernels_[age]) {
            if (const auto what = conflict(running.kernel, running.bytes, bytes); !what.empty()) {
                findings_.add(Rule::MissingKernelWait,
                              fmt::format("the kernel at {:#x} may be unfinished, and this DMA {}; "
                                          "it needs KERNEL_WAIT {}",
                                          running.offset, what, age));
                keep_newest(kernels_, age); // One missing wait is one finding.
                break;
            }
        }
    }
    keep_newest(dmas_, transfers_in_flight - 1); // This one waits for a place in the queue.
    check_dmas([&](const DmaBytes& other) {
        return writes_what_it_touches(other, bytes) || writes_what_it_touches(bytes, other)
                   ? "shares bytes with this one"
                   : "";
    });
    dmas_.push_front({offset, bytes});
}

void Hazards::issue(const WaitOperation& wait) {
    wait.for_dma ? keep_newest(dmas_, wait.remaining) : keep_newest(kernels_, wait.remaining);
}

void Hazards::issue(const BranchOperation& /*branch*/) {
    if (!kernels_.empty() || !dmas_.empty()) {
        findings_.add(Rule::Branch, "a branch needs KERNEL_WAIT 0 and DMA_WAIT 0 before it");
    }
    kernels_.clear();
    dmas_.clear();
}

} // namespace carina::ethos_u85::decoded
