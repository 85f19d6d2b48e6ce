// The Binary, and the components that write it, read it back and run it.
#pragma once

#include <carina/graph.hpp>
#include <carina/performance.hpp>
#include <carina/program.hpp>

namespace carina {

/// A further base address of a call: some constants, or else a stretch of the model's arena.
struct CallRegion {
    int64_t arena_offset = 0, size_bytes = 0;
    Bytes constants;
};

/// What the driver is given for one run of the NPU.
struct Call {
    Bytes payload;   ///< The command stream, wrapped for the driver.
    Bytes constants; ///< Empty for a bare payload.
    /// The bytes of each memory that the call may touch; unset for a bare payload.
    std::optional<int64_t> arena_bytes, cache_bytes;
    int64_t arena_offset = 0;                     ///< Where its part of the model's arena starts.
    OperatorId npu_operator{};                    ///< In the compiled Graph.
    std::array<CallRegion, region_count> regions; ///< See `MemoryRegion`; the first is empty.
    /// Which of the model's bodies has the operator, if not the main Graph.
    std::optional<int> body;
};

struct Binary {
    Graph model; ///< CPU operators and one operator a call, with every tensor's arena offset.
    std::vector<Call> calls;
    /// For each call, the task behind each of its jobs and transfers (not its waits), in order.
    std::vector<std::vector<TaskId>> tasks;
};

/// A plugin component that turns a Program into commands, with the waits that make them behave as
/// if the steps ran one after another.
class Encoder {
public:
    virtual ~Encoder() = default;
    [[nodiscard]] virtual Binary encode(const Graph& graph, const Workload& workload,
                                        const Program& program) const = 0;
    [[nodiscard]] virtual bool understands(Feature /*feature*/) const { return false; }
};

/// A broken rule in a command stream.
struct Finding {
    int64_t offset = 0; ///< Of the command, in bytes from the start of the stream.
    std::string rule;   ///< A short stable name, such as "missing-dma-wait".
    std::string message;
    /// The chip's references disagree on the rule. It is a warning for another compiler's stream,
    /// and still an error for Carina's own.
    bool doubtful = false;
};

/// A plugin component that reads any compiler's commands for its chips. It is made without a
/// Target, because a payload names its own chip. A malformed payload throws `Error`.
class Decoder {
public:
    virtual ~Decoder() = default;

    /// The chip that a payload is for; unset if it is none of this decoder's.
    [[nodiscard]] virtual std::optional<Chip> identify(const Bytes& payload) const = 0;
    /// The calls in a compiled model; empty if none is for this decoder's chips.
    [[nodiscard]] virtual std::vector<Call> calls(const Graph& model) const = 0;
    /// One entry an operation, or with `commands` one line a command.
    [[nodiscard]] virtual std::string disassemble(const Call& call, bool commands) const = 0;
    /// With `weights`, it also decodes every weight stream, which costs as much as packing them.
    [[nodiscard]] virtual std::vector<Finding> check(const Call& call, bool weights) const = 0;
    [[nodiscard]] virtual Trace trace(const Call& call) const = 0;
};

/// What becomes of the bytes that one job stores. It is the same in every inference.
struct JobStores {
    int element_bytes = 1;
    /// For each byte, in the order of `Simulator::run_observed`: 1 if another layer reads it.
    std::vector<uint8_t> handed_on;
};

/// What one output channel of a job with weights computes with, in whatever order they are stored.
struct ChannelConstants {
    int64_t job = 0;                      ///< Among the call's jobs and transfers.
    std::array<int64_t, 3> weight_sums{}; ///< Of the powers 0 to 2 of the weights but 0.
    int64_t bias = 0;
    double scale = 0;
};

/// A plugin component that runs a call on bytes, exactly as the chip would. It is made without a
/// Target. It throws `Error` rather than guess at behaviour that is not known.
class Simulator {
public:
    virtual ~Simulator() = default;
    /// `arena` is the whole model's. The cache and the chip's own memory start as junk.
    virtual void run(const Call& call, std::span<uint8_t> arena) const = 0;
    /// Like `run`, and returns the values that each job and transfer wrote (none for a transfer),
    /// by which `verify` finds the first wrong layer. Empty if the simulator cannot tell.
    [[nodiscard]] virtual std::vector<std::vector<int32_t>>
    run_observed(const Call& call, std::span<uint8_t> arena) const {
        run(call, arena);
        return {};
    }
    /// Like `run`, and returns the constants that it met, which `verify` compares with the
    /// source's.
    [[nodiscard]] virtual std::vector<ChannelConstants>
    read_constants(const Call& /*call*/, std::span<uint8_t> /*arena*/) const {
        return {};
    }
    /// Tells a layer's results from its own working values, for each job and transfer. `layers`
    /// numbers the layer of each; those past its end are of one further layer. Empty if the
    /// simulator cannot tell, and `verify` then compares only the tensors that the CPU sees.
    [[nodiscard]] virtual std::vector<JobStores>
    follow_stores(const Call& /*call*/, std::span<const int32_t> /*layers*/) const {
        return {};
    }
    /// The outputs of one inference of a compiled file that has operators on the CPU. Only the
    /// simulator that the host gives an exporter can tell; any other gives none.
    [[nodiscard]] virtual std::vector<Bytes> infer(const Bytes& /*file*/,
                                                   const std::vector<Bytes>& /*inputs*/) const {
        return {};
    }
};

} // namespace carina
