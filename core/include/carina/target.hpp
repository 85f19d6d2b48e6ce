// The Target: a chip and the memory system around it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace carina {

/// Where bytes lie. The memory mode says which port reaches each.
enum class Memory : uint8_t {
    Constants, ///< Read-only, in the model file. Commands are fetched from here too.
    Arena,     ///< Shared with the CPU.
    Cache,     ///< The NPU's own SRAM; only with `MemoryMode::DedicatedSram`.
    Internal,  ///< Inside the NPU: where tables are loaded.
};
inline constexpr size_t memory_count = 4;
std::string_view name_of(Memory memory);

enum class MemoryMode : uint8_t { SramOnly, SharedSram, DedicatedSram };
inline constexpr size_t memory_mode_count = 3;
std::string_view name_of(MemoryMode mode);

struct Port {
    std::string kind = "sram"; ///< "sram", "dram", "on-chip-flash" or "off-chip-flash".
    double clock_scale = 1;    ///< Beats per NPU cycle, reads and writes together.
    int burst_bytes = 0;       ///< 0: not stated.
    int read_latency = 0, write_latency = 0; ///< In NPU cycles.
    int max_reads = 0, max_writes = 0;       ///< Outstanding bursts; 0: not stated.
    /// Ports of this kind that work side by side. `clock_scale` is of them all together, and the
    /// limits on bursts are of each.
    int count = 1;
    /// The memory stands still for `pause_cycles` in every `pause_period`, as DRAM does to refresh.
    int pause_cycles = 0, pause_period = 0;
};

enum class RegionUse : uint8_t {
    None,
    Inputs,   ///< The model's inputs, one after another.
    Outputs,  ///< Likewise its outputs.
    State,    ///< Likewise its variables.
    Resident, ///< Constants that the firmware copies to SRAM once.
    Bank,     ///< Further SRAM, which need not be adjacent to the first.
};
inline constexpr size_t region_use_count = 6;
std::string_view name_of(RegionUse use);

/// A part of a `Memory` that has a base address of its own, so that the firmware may put it
/// anywhere. Regions are used only on request. Region 0 always stands for a memory's usual place.
struct MemoryRegion {
    RegionUse use = RegionUse::None;
    std::string name;
    int64_t size_bytes = 0;   ///< Of a bank.
    std::optional<Port> port; ///< A bank's own figures. It shares port 0 with the SRAM.
};
inline constexpr size_t region_count = 6;

/// What a component must understand before the host gives it a compilation that has it.
enum class Feature : uint8_t {
    Regions,       ///< Addresses whose `region` is not 0.
    SeveralModels, ///< Compilations that share an arena.
};

struct MemorySystem {
    double clock_hz = 1;
    std::array<Port, 2> ports; ///< Port 0 reaches the SRAM.
    MemoryMode mode = MemoryMode::SharedSram;
    std::array<MemoryRegion, region_count> regions;
    bool resident_commands = false; ///< The firmware copies the commands to SRAM too.
    bool resident_weights = false;  ///< All other constants are resident, and not just some.

    [[nodiscard]] constexpr size_t port_index(Memory memory) const {
        if (memory == Memory::Constants) {
            return mode == MemoryMode::SramOnly ? 0 : 1;
        }
        return memory == Memory::Arena && mode == MemoryMode::DedicatedSram ? 1 : 0;
    }
    [[nodiscard]] const Port& port(Memory memory) const { return ports[port_index(memory)]; }
    /// The port that weights come through, for choices that are made before any has its place.
    [[nodiscard]] const Port& weight_port() const {
        return port(resident_weights ? sram() : Memory::Constants);
    }
    /// The memory that the SRAM budget bounds, and to which constants are staged.
    [[nodiscard]] constexpr Memory sram() const {
        return mode == MemoryMode::DedicatedSram ? Memory::Cache : Memory::Arena;
    }
    [[nodiscard]] constexpr Memory command_memory() const {
        return resident_commands ? sram() : Memory::Constants;
    }
    [[nodiscard]] constexpr bool has_commands_in_sram() const {
        return port_index(command_memory()) == 0;
    }
    /// The first region with that use; 0 if there is none.
    [[nodiscard]] int region_for(RegionUse use) const;
    /// The memory that a region other than 0 is a part of.
    [[nodiscard]] Memory memory_of(int region) const;
    [[nodiscard]] bool has_regions() const;
};

/// What code that knows no chip may know of one.
struct Chip {
    std::string name;   ///< "ethos-u55-128".
    std::string family; ///< The architecture component's name: "ethos-u55".
    int macs_per_cycle = 1;
    int beat_bytes = 8;
    int transfers_in_flight = 1;
    int brick_depth = 16;     ///< Channels per brick in `Layout::Bricks`.
    int alignment_bytes = 16; ///< Of every buffer and constant.
    bool keeps_tables = true; ///< False if a job without a table destroys the loaded ones.
    /// Typical bytes of commands for a job, for a job after another of its task, and for a
    /// transfer.
    int job_command_bytes = 0, repeat_command_bytes = 0, transfer_command_bytes = 0;
    int64_t address_space_bytes = int64_t{1} << 31;
    bool second_port_writes = true; ///< False if only port 0 can write.
};

/// The software on the board that loads the model and calls the NPU. The defaults describe a
/// current TFLite Micro.
struct Runtime {
    std::string name = "tflite-micro";
    /// It is TFLite Micro: the CPU runs that library's kernels, in the arena that the NPU uses.
    /// Otherwise the CPU has memory of its own, and each call's tensors are copied in and out.
    bool shares_arena = true;
    /// What the NPU writes to a variable is still there at the next inference.
    bool keeps_state = true;
    /// A variable lies at its planned offset. Otherwise the runtime resets, and gives to the CPU's
    /// kernels, other bytes than those that the NPU uses.
    bool places_state = true;
    /// It reads the planned offsets of the subgraphs after the first rightly.
    bool places_subgraphs = true;
    /// False for firmware that calls the driver itself, and so can run no operator on the CPU.
    bool has_cpu = true;

    bool operator==(const Runtime&) const = default;
};

struct Target {
    Chip chip;
    MemorySystem memory;
    /// Use the chip only in ways that are known to have run on it, whatever that costs.
    bool proven_only = false;
    Runtime runtime;
};

} // namespace carina
