// What one operator's kernel takes from the arena, beyond its `KernelEntry::data_bytes`.
#pragma once

#include "format_tflite/micro/kernels.hpp"

namespace carina::micro {

/// CMSIS-NN has other code, and other buffers, for each of the CPU's vector extensions.
enum class KernelSet : uint8_t { Reference, CmsisDsp, CmsisHelium };

/// One way of compiling TFLite Micro.
struct Build {
    int pointer_bytes = 4;
    KernelSet kernels = KernelSet::Reference;
};

/// Of everything in the arena.
inline constexpr int64_t buffer_alignment = 16;

struct KernelMemory {
    int64_t kept_bytes = 0; ///< For good, at the arena's end.
    /// The size of each buffer that it has only while it runs, in the order of its requests.
    std::vector<int64_t> working;

    void keep(int64_t bytes, int64_t count = 1) {
        kept_bytes += count * round_up(bytes, buffer_alignment);
    }
};

KernelMemory memory_of(const Operands& operands, const Build& build);

/// Changes the reference kernel's `memory` to what CMSIS-NN's kernel takes, if it has one.
void use_cmsis_nn(const Operands& operands, KernelSet kernels, KernelMemory& memory);

} // namespace carina::micro
