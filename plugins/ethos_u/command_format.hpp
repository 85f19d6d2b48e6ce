// What the command sets of all Ethos-U chips have in common: the form of a command, the regions,
// and the words of the driver payload.
#pragma once

#include <cstdint>

namespace carina::ethos_u {

/// Adjacent bits of a word or of a parameter.
struct Field {
    int shift = 0, bits = 1;

    [[nodiscard]] constexpr uint32_t mask() const { return ((uint32_t{1} << bits) - 1) << shift; }
    [[nodiscard]] constexpr uint32_t get(uint32_t word) const { return (word & mask()) >> shift; }
    /// `value` (a number, a bool or an enumerator) in the field's place.
    template <class T> [[nodiscard]] constexpr uint32_t put(T value) const {
        return (static_cast<uint32_t>(value) << shift) & mask();
    }
};

namespace field {

// A command's first word.
constexpr Field opcode{0, 10}, is_long{14, 1}, parameter{16, 16};

// KERNEL_STRIDE: strides and dilations are minus one, and a stride's two bits lie apart.
constexpr Field stride_x_low{0, 1}, stride_x_high{6, 1}, stride_y_low{1, 1}, stride_y_high{9, 1};
constexpr Field part_kernel_first{2, 1}, dilation_x{3, 1}, dilation_y{4, 1}, split_4x4{5, 1};

} // namespace field

namespace code {

constexpr uint16_t stop_mask = 0xFFFF;
/// The DMA's destination region for a table. Where there are two cores, it names both.
constexpr uint16_t table_region = 0x103;

} // namespace code

/// A window that spans more rows or columns runs as several sub-kernels, each with its own input.
constexpr int sub_kernel_span = 8;
constexpr int stream_alignment = 16;   ///< Of the base and the length of a weight or scale stream.
constexpr int scale_record_bytes = 10; ///< A channel's bias, multiplier and shift.

/// The 2 KiB that hold tables are counted in slots.
constexpr int table_slot_count = 8, table_slot_bytes = 256;

/// The regions of a model for TFLite Micro.
namespace region {

constexpr int constants = 0, arena = 1, cache = 2;
constexpr int count = 8;
constexpr int internal = -1; ///< For the encoder's own use: the NPU's tables.

/// Regions 3 to 7 are those of `MemorySystem::regions`, and 0 stands for none of them.
constexpr int of_host(int host_region) {
    return host_region + cache;
}
constexpr int to_host(int region) {
    return region > cache ? region - cache : 0;
}

} // namespace region

/// What wraps a command stream for the driver. All words are little-endian.
namespace payload {

constexpr int alignment = 16; ///< Of the stream, and so of the payload.
constexpr int64_t max_stream_bytes = int64_t{16} << 20;

// The configuration word, `Accelerator::config_word`.
constexpr Field log2_macs{0, 4}, stream_version{4, 4}, shram_kib{8, 8}, product{28, 4};

// The id word.
constexpr Field version_major{28, 4}, version_minor{20, 8};

// COP1: the magic word, then actions. The usual ones are the configuration (with the
// configuration word and the id word), three no-ops and the stream, which then starts at byte 32.
constexpr uint32_t cop1_magic = 0x31504F43;
constexpr Field action_id{0, 8}, action_high{8, 8}, action_parameter{16, 16};
enum class Action : uint8_t { Configuration = 1, Stream = 2, NoOp = 5 };
constexpr uint32_t configuration_action = 0x00100001, no_op_action = 0x00000005;

constexpr uint32_t stream_action(uint32_t words) {
    return action_id.put(Action::Stream) | action_high.put(words >> 16) |
           action_parameter.put(words);
}

// COP2, in words: magic, version, the payload's bytes less 16 (two words); entry type, the
// entry's bytes; metadata bytes, metadata magic, version, body bytes; configuration word, id word,
// addressing, bytes of fast memory (two words); padding; then the stream, at byte 64.
constexpr uint32_t cop2_magic = 0x32504F43;
constexpr uint32_t cop2_version = 1; ///< Major in the low half, minor in the high.
constexpr uint32_t cop2_header_bytes = 16;
constexpr uint32_t cop2_stream_entry = 1;
constexpr uint32_t cop2_metadata_bytes = 36;
constexpr uint32_t cop2_metadata_magic = 0x4D554556; // "VEUM"
constexpr uint32_t cop2_metadata_body_bytes = 20;
constexpr uint32_t cop2_one_arena = 1, cop2_separate_io = 2;
constexpr uint32_t cop2_padding = 0xFFFFFFFF;

} // namespace payload

} // namespace carina::ethos_u
