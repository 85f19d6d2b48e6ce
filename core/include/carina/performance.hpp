// Performance models, and the chip-neutral descriptions of work that they price.
#pragma once

#include <carina/schedule.hpp>

#include <variant>

namespace carina {

/// A feature map as one job sees it: the part that it touches, without padding.
struct Access {
    Memory memory = Memory::Arena;
    Layout layout = Layout::Dense;
    int element_bytes = 1;
    Shape4 shape;                       ///< n is 1. A broadcast axis has size 1.
    int64_t stride_y = 0, stride_x = 0; ///< Bytes, as placed.
    int region = 0; ///< See `MemoryRegion`. A search does not know it yet, and says 0.

    bool operator==(const Access&) const = default;
};

/// One operation of the compute unit.
struct Job {
    TaskKind kind = TaskKind::Convolution;
    Kernel kernel;
    Access input, output;
    std::optional<Access> second; ///< Unset if there is none, or it is a scalar in a register.
    Block block;
    Memory weight_memory = Memory::Constants, scale_memory = Memory::Constants;
    int64_t weight_bytes = 0, scale_bytes = 0; ///< As packed, over all cores.
    int accumulator_bits = 32;
    bool table = false;        ///< The output passes through a table or a built-in curve.
    bool clamps = false;       ///< The output is clamped to less than its type's range.
    bool wide_scaling = false; ///< An operand of Add or Subtract is scaled by 32 bits.
    /// How many blocks of the job before may be unwritten when this one starts to read.
    int overlap_blocks = 0;
    /// Its input buffers end and its accumulators start here in the internal memory, in the
    /// architecture's units; both 0 if not known.
    int input_buffers_end = 0, accumulators_start = 0;

    std::string_view operation;      ///< See `Task::operation`. It outlives the Job.
    int64_t operations = 0;          ///< See `useful_operations`; 0 if the fields above tell.
    std::vector<Access> more_inputs; ///< After the first two.
    /// Whatever else the chip's own performance model needs to know.
    std::array<int32_t, 8> chip_data{};
    int weight_region = 0, scale_region = 0;

    bool operator==(const Job&) const = default;
};

struct Transfer {
    Memory from = Memory::Constants, to = Memory::Arena;
    int64_t size_bytes = 0;
    int64_t piece_bytes = 0; ///< Of each run of adjacent bytes; 0 if they are all adjacent.
    int from_region = 0, to_region = 0;
};

/// Holds back all later events until at most `remaining` jobs (or transfers) are unfinished.
struct Wait {
    bool for_transfers = false;
    int remaining = 0;
};

struct Event {
    std::variant<Job, Transfer, Wait> what;
    int command_bytes = 0; ///< Fetched to issue it, register writes included.
};

/// The events of one call of the NPU, in the order in which they are issued.
using Trace = std::vector<Event>;

/// What a cycle was spent on, or was waiting for.
enum class Cause : uint8_t {
    Mac,
    OutputStage,
    WeightDecode,
    WeightFetch,
    InputFetch,
    OutputWrite,
    Dependency,   ///< Filling and draining the pipeline between jobs.
    TransferWait, ///< The compute unit is idle until a transfer ends.
    CommandFetch,
};
inline constexpr size_t cause_count = 9;
std::string_view name_of(Cause cause);

enum class Purpose : uint8_t { FeatureMap, Weights, Scales, Tables, Commands };
inline constexpr size_t purpose_count = 5;
std::string_view name_of(Purpose purpose);

/// Bytes moved, indexed by `index_of(Memory)` and `index_of(Purpose)`.
struct Traffic {
    std::array<std::array<double, purpose_count>, memory_count> read{}, written{};
};

struct Cost {
    double cycles = 0;
    Cause cause = Cause::Mac;            ///< The largest.
    std::array<double, 2> port_cycles{}; ///< For how long it keeps each port busy.
};

struct EventTime {
    double start = 0, end = 0; ///< Cycles since the call began.
    /// The share of the call's cycles charged to this event, by cause. All shares add up to
    /// `Timing::cycles`, so a transfer that is hidden has none.
    std::array<double, cause_count> cycles{};
    Traffic traffic;
};

struct Timing {
    double cycles = 0;
    std::vector<EventTime> events; ///< One for each event of the Trace.
};

/// How a chip issues the events of a Trace.
struct Issue {
    int transfers_in_flight = 1; ///< One more blocks every event behind it.
    size_t command_port = 0;
    double command_cycles_per_byte = 0; ///< Of that port's time.
    /// Commands are requested this far ahead of the reader, and take this long to come.
    double command_ahead_bytes = 1, command_latency = 0;
};

/// A plugin component that prices work on the Target that it was made for. Its methods may be
/// called from several threads at once.
class PerformanceModel {
public:
    virtual ~PerformanceModel() = default;

    /// One job with the ports to itself, including the start and end that `overlap_blocks` leaves
    /// exposed. A search calls this for every block that it tries, so it must be quick.
    [[nodiscard]] virtual Cost cost(const Job& job) const = 0;
    [[nodiscard]] virtual Cost cost(const Transfer& transfer) const = 0;
    /// The bytes that a job moves. By default, each operand once.
    [[nodiscard]] virtual Traffic traffic(const Job& job) const;
    /// A whole call. By default, the costs above with transfers running beside jobs.
    [[nodiscard]] virtual Timing time(const Trace& trace) const;
    /// False for a model that can only judge whole calls; its `cost` methods are never called.
    [[nodiscard]] virtual bool can_guide() const { return true; }
    /// How the default `time` overlaps events. A search places its transfers by the same.
    [[nodiscard]] virtual Issue issue() const { return {}; }
    /// `cost` for each. A search asks in this way about all the blocks that a job could have, so a
    /// model for which every call is dear should override it.
    [[nodiscard]] virtual std::vector<Cost> costs(std::span<const Job> jobs) const;
    /// Whether `costs` is much quicker than `cost` for each.
    [[nodiscard]] virtual bool prefers_batches() const { return false; }
};

/// The multiply-accumulates (for other kinds, the element operations) that a job stands for.
int64_t useful_operations(const Job& job);

} // namespace carina
