// A chip's registers as a stream sets them, and the readings that every chip has.
#pragma once

#include "ethos_u/instruments/commands.hpp"
#include "ethos_u/instruments/operands.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::ethos_u::decoded {

/// No register holds the input's height or width: they follow from the output's.
inline void imply_input_size(Window& window, int height, int width, FeatureMap& input) {
    const auto implied = [&](Axis& axis, int outputs) {
        axis.extent = (outputs - 1) * axis.stride + axis.span - axis.pad_before - axis.pad_after;
        return std::max(1, window.upscale == Upscale::None ? axis.extent : (axis.extent + 1) / 2);
    };
    input.height = implied(window.y, height);
    input.width = implied(window.x, width);
}

template <class Command, class LongCommand> class Registers {
public:
    void set(const RawCommand& command) {
        values_[command.index] = uint64_t{command.parameter} << 32 | command.payload;
    }
    void forget_all() { values_.fill(unset); }

protected:
    /// The registers that place a feature map. The bases of the other tiles follow `base0`.
    struct Tiles {
        Command region, width0, height0, height1;
        LongCommand base0, stride_x, stride_y, stride_c;
    };
    static constexpr Tiles ifm_tiles{Command::IfmRegion,      Command::IfmWidth0M1,
                                     Command::IfmHeight0M1,   Command::IfmHeight1M1,
                                     LongCommand::IfmBase0,   LongCommand::IfmStrideX,
                                     LongCommand::IfmStrideY, LongCommand::IfmStrideC};
    static constexpr Tiles ifm2_tiles{Command::Ifm2Region,      Command::Ifm2Width0M1,
                                      Command::Ifm2Height0M1,   Command::Ifm2Height1M1,
                                      LongCommand::Ifm2Base0,   LongCommand::Ifm2StrideX,
                                      LongCommand::Ifm2StrideY, LongCommand::Ifm2StrideC};
    static constexpr Tiles ofm_tiles{Command::OfmRegion,      Command::OfmWidth0M1,
                                     Command::OfmHeight0M1,   Command::OfmHeight1M1,
                                     LongCommand::OfmBase0,   LongCommand::OfmStrideX,
                                     LongCommand::OfmStrideY, LongCommand::OfmStrideC};

    Registers(const CommandTable& table, int address_bits, Findings& findings)
        : findings_(findings), table_(table), spare_address_bits_(64 - address_bits) {
        forget_all();
    }

    /// The parameter above the payload. It reports a register that was never set, or was lost.
    template <class Opcode> uint64_t raw(Opcode opcode, int after = 0) {
        const size_t index = place_of(opcode) + after;
        if (values_[index] >= lost) [[unlikely]] {
            report_missing(index);
        }
        return values_[index];
    }
    uint32_t get(Command command) { return static_cast<uint32_t>(raw(command) >> 32); }
    int number(Command command) { return static_cast<int>(get(command)); }
    int sixteen_bits(Command command, bool is_signed) {
        return is_signed ? static_cast<int16_t>(get(command)) : number(command);
    }
    int64_t address(LongCommand command, int after = 0) {
        return static_cast<int64_t>(raw(command, after) << spare_address_bits_ >>
                                    spare_address_bits_);
    }
    int64_t stride(LongCommand command) {
        return static_cast<int64_t>(raw(command) << spare_address_bits_) >> spare_address_bits_;
    }
    /// The chip may no longer hold the value. It is still used, with a doubtful finding.
    template <class Opcode> void lose(Opcode opcode, int after = 0) {
        values_[place_of(opcode) + after] |= lost;
    }

    /// `value` as an enumerator of which `last` is the highest.
    template <class Enum> Enum choice(uint32_t value, Enum last, std::string_view what) {
        if (value > static_cast<uint32_t>(last)) [[unlikely]] {
            report_undefined(what, value);
            return last;
        }
        return static_cast<Enum>(value);
    }
    void report_undefined(std::string_view what, uint32_t value) {
        findings_.add(Rule::BadCommand, fmt::format("{} {} has no known meaning", what, value));
        defined_ = false;
    }

    void read_tiles(const Tiles& registers, FeatureMap& map) {
        map.region = number(registers.region);
        map.width0 = number(registers.width0) + 1;
        map.height0 = number(registers.height0) + 1;
        map.height1 = number(registers.height1) + 1;
        for (int tile = 0; tile < 4; ++tile) {
            map.bases[tile] = address(registers.base0, tile);
        }
        map.stride_x = stride(registers.stride_x);
        map.stride_y = stride(registers.stride_y);
        map.stride_c = stride(registers.stride_c);
    }

    void read_window(Window& window) {
        const uint32_t bits = get(Command::KernelStride);
        const auto value = [bits](Field part) { return static_cast<int>(part.get(bits)); };
        window.y = {.span = number(Command::KernelHeightM1) + 1,
                    .stride = 1 + value(field::stride_y_low) + 2 * value(field::stride_y_high),
                    .dilation = 1 + value(field::dilation_y),
                    .pad_before = number(Command::IfmPadTop),
                    .pad_after = number(Command::IfmPadBottom)};
        window.x = {.span = number(Command::KernelWidthM1) + 1,
                    .stride = 1 + value(field::stride_x_low) + 2 * value(field::stride_x_high),
                    .dilation = 1 + value(field::dilation_x),
                    .pad_before = number(Command::IfmPadLeft),
                    .pad_after = number(Command::IfmPadRight)};
        window.part_kernel_first = value(field::part_kernel_first) != 0;
        window.split_4x4 = value(field::split_4x4) != 0;
    }

    Findings& findings_;
    bool defined_ = true; ///< No field of the operation being read has a value without a meaning.

private:
    /// No command can store either: a parameter has 16 bits.
    static constexpr uint64_t unset = ~uint64_t{0}, lost = uint64_t{1} << 63;

    static constexpr size_t place_of(Command command) { return index_of(command); }
    static constexpr size_t place_of(LongCommand command) {
        return first_long_command + index_of(command);
    }

    [[gnu::noinline]] void report_missing(size_t index) {
        const char* name = table_[index].name;
        if (values_[index] == unset) {
            findings_.add(Rule::UnsetRegister, fmt::format("{} is used before it is set", name));
            values_[index] = 0;
        } else {
            findings_.add(Rule::LostRegister,
                          fmt::format("{} must be set again in and after a chain", name));
            values_[index] &= ~lost;
        }
    }

    const CommandTable& table_;
    int spare_address_bits_;
    std::array<uint64_t, command_index_count> values_{};
};

} // namespace carina::ethos_u::decoded
