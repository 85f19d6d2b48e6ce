// A command stream that writes a register only when its value changes.
//
// Some registers mean nothing to an operation, such as the base of a tile that it does not have.
// The hardware should ignore them, but Vela always gives them the same tidy values, and only those
// are known to have run. Tidying costs commands, so the stream is written at three degrees of it
// side by side, and the encoder takes the tidiest that the file can afford.
#pragma once

#include "ethos_u/command_format.hpp"

#include <carina/error.hpp>
#include <carina/values.hpp>

#include <array>
#include <carina/error.hpp>
#include <carina/values.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace carina::ethos_u::encoder {

/// Which unused registers hold Vela's values. The others keep what they held, if that is legal.
enum class Tidiness : uint8_t {
    None,
    Addresses, ///< The bases of absent tiles, and the stride between bricks.
    All,       ///< Also the sizes of tiles, and the strides of axes of size 1.
};
/// A stream's words, by `Tidiness`.
using Versions = std::array<std::vector<uint32_t>, 3>;

template <class Command, class LongCommand> class CommandWriter {
public:
    explicit CommandWriter(int address_bits) : address_bits_(address_bits) {}

    void issue(Command command, uint32_t parameter = 0) {
        for (std::vector<uint32_t>& words : words_) {
            words.push_back(command_word(command, parameter));
        }
    }

    /// Below `needed_from`, any larger value will do.
    void set(Command reg, int64_t value, Tidiness needed_from = Tidiness::None) {
        // A value that was cut short would make a well-formed stream that does something else.
        if (value < INT16_MIN || value > UINT16_MAX) {
            throw Error("the value " + std::to_string(value) +
                        " does not fit the 16 bits of register " +
                        std::to_string(static_cast<int>(reg)));
        }
        const auto bits = static_cast<uint16_t>(value);
        for (size_t version = 0; version < words_.size(); ++version) {
            if (version >= index_of(needed_from) ||
                short_[static_cast<size_t>(reg)][version] < bits) {
                set_in(version, reg, bits);
            }
        }
    }

    /// For a register that the operation does not use, and in which any value is legal.
    void set_unused(Command reg, int64_t value) {
        if (short_[static_cast<size_t>(reg)].front()) {
            set_in(index_of(Tidiness::All), reg, static_cast<uint16_t>(value));
        } else {
            set(reg, value);
        }
    }

    /// A 32-bit value with a parameter, or an address, stride or length.
    void set(LongCommand reg, int64_t value, std::optional<int> parameter = {}) {
        for (size_t version = 0; version < words_.size(); ++version) {
            set_in(version, reg, value, parameter);
        }
    }

    /// For an address or a stride that the operation does not use. Below `needed_from`, it need
    /// only be well-formed.
    void set_unused(LongCommand reg, int64_t value, Tidiness needed_from, int alignment_bytes) {
        for (size_t version = 0; version < words_.size(); ++version) {
            const std::optional<int64_t> now = long_[static_cast<size_t>(reg)][version];
            if (version >= index_of(needed_from) || !now || *now % alignment_bytes != 0 ||
                *now > INT32_MAX || (*now == 0 && value != 0)) {
                set_in(version, reg, value, {});
            }
        }
    }

    /// The chip may no longer hold the register's value.
    void forget(Command reg) { short_[index_of(reg)] = {}; }
    void forget(LongCommand reg) { long_[index_of(reg)] = {}; }

    /// Leaves the writer empty.
    [[nodiscard]] Versions finish() { return std::move(words_); }

private:
    void set_in(size_t version, Command reg, uint16_t bits) {
        if (std::exchange(short_[static_cast<size_t>(reg)][version], bits) != bits) {
            words_[version].push_back(command_word(reg, bits));
        }
    }

    void set_in(size_t version, LongCommand reg, int64_t value, std::optional<int> parameter) {
        const int64_t high_mask = address_bits_ > 32 ? 0xFF : 0;
        const auto high =
            static_cast<uint32_t>(parameter.value_or(static_cast<int>(value >> 32 & high_mask)));
        const int64_t bits = int64_t{high} << 32 | static_cast<uint32_t>(value);
        if (std::optional<int64_t>& now = long_[static_cast<size_t>(reg)][version]; now != bits) {
            now = bits;
            words_[version].push_back(command_word(reg, high));
            words_[version].push_back(static_cast<uint32_t>(value));
        }
    }

    template <class T> using ByVersion = std::array<std::optional<T>, std::tuple_size_v<Versions>>;

    static constexpr size_t short_opcodes = 0x190,
                            long_opcodes = 0x100; // Every register lies below.

    int address_bits_;
    Versions words_;
    std::array<ByVersion<uint16_t>, short_opcodes> short_;
    std::array<ByVersion<int64_t>, long_opcodes> long_;
};

} // namespace carina::ethos_u::encoder
