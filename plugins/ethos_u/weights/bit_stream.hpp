// Branch-free bit access, least significant bit first. Both cursors touch eight bytes at a time,
// so a buffer needs `bit_slack_bytes` beyond its last bit.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace carina::ethos_u::coding {

static_assert(std::endian::native == std::endian::little);

constexpr size_t bit_slack_bytes = 32;
constexpr unsigned max_field_bits = 56;

class BitSink {
public:
    explicit BitSink(uint8_t* bytes) : next_(bytes) {}

    /// `value` must fit `bits`, which is at most `max_field_bits`.
    void put(uint64_t value, unsigned bits) {
        pending_ |= value << pending_bits_;
        pending_bits_ += bits;
        std::memcpy(next_, &pending_, sizeof pending_);
        next_ += pending_bits_ / 8;
        pending_ >>= pending_bits_ & ~7U;
        pending_bits_ %= 8;
    }

    [[nodiscard]] size_t bits_since(const uint8_t* start) const {
        return static_cast<size_t>(next_ - start) * 8 + pending_bits_;
    }

private:
    uint8_t* next_;
    uint64_t pending_ = 0;
    unsigned pending_bits_ = 0;
};

class BitSource {
public:
    explicit BitSource(const uint8_t* bytes) : bytes_(bytes) {}

    /// At least the next `max_field_bits`.
    [[nodiscard]] uint64_t peek() const {
        uint64_t word = 0;
        std::memcpy(&word, bytes_ + position_ / 8, sizeof word);
        return word >> position_ % 8;
    }

    void skip(unsigned bits) { position_ += bits; }

    uint64_t take(unsigned bits) {
        const uint64_t value = peek() & ((uint64_t{1} << bits) - 1);
        skip(bits);
        return value;
    }

private:
    const uint8_t* bytes_;
    size_t position_ = 0;
};

} // namespace carina::ethos_u::coding
