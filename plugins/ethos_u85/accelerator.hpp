// The numbers in which one size of the Ethos-U85 differs from another.
#pragma once

#include <carina/ethos_u/packed.hpp>
#include <carina/target.hpp>
#include <carina/values.hpp>

#include <span>
#include <string_view>

namespace carina::ethos_u85 {

/// What all Ethos-U chips share. A name that this namespace has too hides the shared one.
using namespace ethos_u;

inline constexpr std::string_view family_name = "ethos-u85";
inline constexpr int beat_bytes = 16, address_bits = 40;
inline constexpr int transfers_in_flight = 4, kernels_in_flight = 2;

/// What the MAC array works on at a time. The enumerators are ACC_FORMAT's codes, height by width.
enum class MicroBlock : uint8_t { M1x1, M1x2, M1x4, M2x2, M2x4, M4x4 };
inline constexpr size_t micro_block_count = 6;

constexpr int height_of(MicroBlock micro) {
    return std::array{1, 1, 1, 2, 2, 4}[index_of(micro)];
}
constexpr int width_of(MicroBlock micro) {
    return std::array{1, 2, 4, 2, 4, 4}[index_of(micro)];
}

struct Accelerator {
    std::string_view name; ///< "ethos-u85-256".
    int macs = 0;
    uint32_t config_word = 0;
    int sram_ports = 0, external_ports = 0;
    int weight_decoders = 0; ///< Standard ones; each has a stream of its own.
    int input_buffer_bytes = 0, accumulator_buffer_bytes = 0, output_buffer_bytes = 0;
    int chain_slot_bytes = 0; ///< Of each of the chaining buffer's six slots.
    /// The depth of each `MicroBlock`; 0 if this size does not have it.
    std::array<int, micro_block_count> micro_depths{};

    [[nodiscard]] constexpr int depth_of(MicroBlock micro) const {
        return micro_depths[index_of(micro)];
    }
    /// Whether it has fewer pixels and more channels than the size's others. The 512 has none such.
    [[nodiscard]] constexpr bool is_deep(MicroBlock micro) const {
        return depth_of(micro) > (macs <= 256 ? 8 : 16);
    }
};

/// The five sizes, smallest first.
std::span<const Accelerator> accelerators();

/// Throws `Error` if `chip` is none of `accelerators()`.
const Accelerator& accelerator_of(const Chip& chip);

Chip chip_of(const Accelerator& accelerator);

} // namespace carina::ethos_u85
