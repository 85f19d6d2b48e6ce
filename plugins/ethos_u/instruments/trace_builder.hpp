// Gathers a stream's operations into the chip-neutral Trace that performance models price.
#pragma once

#include "ethos_u/instruments/operands.hpp"

#include <carina/performance.hpp>

namespace carina::ethos_u::decoded {

Memory memory_of(int region);
Access access_of(const FeatureMap& map);
Kernel kernel_of(const Window& window);

class TraceBuilder {
public:
    explicit TraceBuilder(size_t stream_bytes);

    /// A stream that breaks rules can still be timed, but a corrupt size must not stall or overflow
    /// a model. So this throws `Error` once the kernels ask for too much.
    void count_work(int64_t offset, const Window& window, int64_t outputs, int summed_channels);
    /// The event is charged with the commands since the last, up to the one at `offset`.
    void add(int64_t offset, Event event);
    Trace finish() &&;

private:
    Trace trace_;
    int64_t stream_bytes_, fetched_ = 0;
    double operations_ = 0;
};

} // namespace carina::ethos_u::decoded
