// A command stream that writes a register only when its value changes.
#pragma once

#include "ethos_u/accelerator.hpp"
#include "ethos_u/registers.hpp"

#include <carina/error.hpp>

#include <optional>
#include <string>
#include <vector>

namespace carina::ethos_u::encoder {

class CommandWriter {
public:
    explicit CommandWriter(const Accelerator& accelerator) : accelerator_(accelerator) {}

    void issue(Command command, uint32_t parameter = 0) {
        words_.push_back(command_word(command, parameter));
    }

    void set(Command reg, int64_t value) {
        // A value that was cut short would make a well-formed stream that does something else.
        if (value < INT16_MIN || value > UINT16_MAX) {
            throw Error("the value " + std::to_string(value) +
                        " does not fit the 16 bits of register " +
                        std::to_string(static_cast<int>(reg)));
        }
        const auto bits = static_cast<uint16_t>(value);
        if (short_[static_cast<size_t>(reg)] != bits) {
            short_[static_cast<size_t>(reg)] = bits;
            issue(reg, bits);
        }
    }

    /// A 32-bit value with a parameter, or an address, stride or length.
    void set(LongCommand reg, int64_t value, std::optional<int> parameter = {}) {
        const int64_t high_mask = accelerator_.address_bits > 32 ? 0xFF : 0;
        const auto high =
            static_cast<uint32_t>(parameter.value_or(static_cast<int>(value >> 32 & high_mask)));
        const int64_t bits = int64_t{high} << 32 | static_cast<uint32_t>(value);
        if (long_[static_cast<size_t>(reg)] != bits) {
            long_[static_cast<size_t>(reg)] = bits;
            words_.insert(words_.end(), {command_word(reg, high), static_cast<uint32_t>(value)});
        }
    }

    /// For a register where any value from `least` on will do.
    void set_at_least(Command reg, int least) {
        if (const auto now = short_[static_cast<size_t>(reg)]; !now || *now < least) {
            set(reg, least);
        }
    }

    /// For an address or stride that this operation does not use, but that must be well-formed.
    void set_unused(LongCommand reg, int64_t value, int alignment_bytes) {
        const auto now = long_[static_cast<size_t>(reg)];
        if (!now || *now % alignment_bytes != 0 || *now > INT32_MAX || (*now == 0 && value != 0)) {
            set(reg, value);
        }
    }

    [[nodiscard]] const std::vector<uint32_t>& words() const { return words_; }

private:
    const Accelerator& accelerator_;
    std::vector<uint32_t> words_;
    std::array<std::optional<uint16_t>, command_count> short_;
    std::array<std::optional<int64_t>, long_command_count> long_;
};

} // namespace carina::ethos_u::encoder
