// The chips that the encoder knows, and the words of their command streams.
#pragma once

#include <carina/error.hpp>
#include <carina/program.hpp>

#include <map>

/// What the encoder must know of a configuration, beyond `carina::Chip`.
struct Npu {
    std::string_view name;
    uint32_t config_word = 0; ///< The driver compares it with the chip's own.
    bool is_u65 = false;
    int cores = 1;
    int micro_block_rows = 1;
    int banks = 0; ///< The chip's own memory, SHRAM, in banks of 1 KiB. Tables lie in the last two.
    int sum_granule = 0, wide_sum_granule = 0; ///< Accumulators take a multiple of so many banks.
};

/// Commands of one word, with a parameter of 16 bits. A size in a register is one less than it is.
// clang-format off
enum class Short : uint16_t {
    Stop = 0x000, Convolution = 0x002, Depthwise, Pool = 0x005, Elementwise,
    StartTransfer = 0x010, WaitForTransfers, WaitForJobs,
    PadTop = 0x100, PadLeft, PadRight, PadBottom, InputDepth, InputPrecision, Upscale = 0x107,
    InputZeroPoint = 0x109, InputTileWidth, InputBanksEnd = 0x10D, InputRegion = 0x10F,
    OutputWidth = 0x111, OutputHeight, OutputDepth, OutputPrecision, BlockWidth, BlockHeight,
    BlockDepth, OutputZeroPoint, OutputTileWidth = 0x11A, OutputRegion = 0x11F,
    KernelWidth = 0x120, KernelHeight, KernelStride, Cores, SumFormat, Activation, ClampMin,
    ClampMax, WeightRegion, ScaleRegion, SumBanksStart = 0x12D, BlockDependency = 0x12F,
    TransferFromRegion, TransferToRegion,
    Broadcast = 0x180, Scalar, SecondPrecision = 0x185, SecondZeroPoint = 0x189,
    SecondTileWidth, SecondBanksStart = 0x18D, SecondRegion = 0x18F,
};

/// Commands with a second word of 32 bits.
enum class Long : uint16_t {
    InputBase = 0x000, OutputBase = 0x010, SecondBase = 0x080,
    Weights = 0x020, Scales = 0x022, OutputScale = 0x024, FirstScale, SecondScale,
    TransferFrom = 0x030, TransferTo, TransferLength,
    SecondCoreWeights = 0x090, SecondCoreScales = 0x092,
};
// clang-format on

/// The register that is numbered `distance` after another.
template <class Register> Register after(Register first, int distance) {
    return static_cast<Register>(static_cast<int>(first) + distance);
}

/// The driver gives the constants, the arena and the cache the base addresses 0, 1 and 2.
inline int region_of(carina::Memory memory) {
    return memory == carina::Memory::Constants ? 0 : memory == carina::Memory::Arena ? 1 : 2;
}

class Stream {
public:
    Stream(const Npu& chip, bool skip_unchanged) : npu(chip), skip_unchanged_(skip_unchanged) {}

    void issue(Short command, int parameter = 0) { words.push_back(word(command, parameter)); }

    void set(Short reg, int value) {
        if (value < INT16_MIN || value > UINT16_MAX) {
            throw carina::Error(std::to_string(value) + " does not fit a register of 16 bits");
        }
        write({word(reg, value)});
    }
    void set(Long reg, uint32_t value, int parameter) {
        constexpr uint32_t has_second_word = 1 << 14;
        write({word(reg, parameter) | has_second_word, value});
    }
    /// An address, a stride or a length. On the U65 it has 40 bits.
    void set_bytes(Long reg, int64_t value) {
        set(reg, static_cast<uint32_t>(value), npu.is_u65 ? static_cast<uint8_t>(value >> 32) : 0);
    }

    const Npu& npu;
    std::vector<uint32_t> words;

private:
    template <class Command> static uint32_t word(Command command, int parameter) {
        return static_cast<uint32_t>(command) | static_cast<uint32_t>(parameter) << 16;
    }

    void write(const std::vector<uint32_t>& command) {
        std::vector<uint32_t>& last = last_written_[static_cast<uint16_t>(command[0])];
        if (!skip_unchanged_ || last != command) {
            words.insert(words.end(), command.begin(), command.end());
            last = command;
        }
    }

    bool skip_unchanged_;
    std::map<uint16_t, std::vector<uint32_t>> last_written_; ///< By register.
};

/// Where a step finds its constant of that role; null if it has none.
const carina::ConstantAddress* find_constant(const carina::Program& program,
                                             const carina::Step& step, carina::ConstantRole role);

/// Sets a job's registers and starts it. Its table, if it has one, must be in the first slot.
void write_job(const carina::Workload& workload, const carina::Program& program,
               const carina::Step& step, Stream& out);
