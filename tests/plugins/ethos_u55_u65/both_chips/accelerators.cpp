#include "ethos_u55_u65/accelerator.hpp"

#include <vector>

namespace carina::ethos_u {

std::span<const Accelerator> u55_accelerators();
std::span<const Accelerator> u65_accelerators();

std::span<const Accelerator> accelerators() {
    static const std::vector<Accelerator> all = [] {
        std::vector<Accelerator> both(u55_accelerators().begin(), u55_accelerators().end());
        both.insert(both.end(), u65_accelerators().begin(), u65_accelerators().end());
        return both;
    }();
    return all;
}

} // namespace carina::ethos_u
