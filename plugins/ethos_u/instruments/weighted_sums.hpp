// The sums of CONV and DEPTHWISE, before any bias or scale.
#pragma once

#include "ethos_u/instruments/filter.hpp"
#include "ethos_u/instruments/memory.hpp"

namespace carina::ethos_u::decoded {

class WeightedSums {
public:
    WeightedSums(const Window& window, const Values<int32_t>& input, const Filter& filter);

    /// One sum for each channel of an output pixel.
    void at(int y, int x, std::span<int64_t> sums);

private:
    template <class Value, class Sum> struct Space {
        std::vector<Value> patch;
        std::vector<Sum> sums;
    };
    template <class Value, class Sum>
    void add_up(const Values<Value>& input, Space<Value, Sum>& space, int y, int x,
                std::span<int64_t> results) const;

    const Window& window_;
    const Values<int32_t>& input_;
    const Filter& filter_;
    Values<int16_t> narrow_input_; ///< Empty unless it holds the input, and 32 bits hold any sum.
    Space<int16_t, int32_t> narrow_;
    Space<int32_t, int64_t> wide_;
};

} // namespace carina::ethos_u::decoded
