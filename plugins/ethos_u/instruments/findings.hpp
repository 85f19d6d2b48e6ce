// The rules that a command stream can break, and the list of those that one did.
// docs/checker.md explains each rule.
#pragma once

#include <carina/binary.hpp>

namespace carina::ethos_u::decoded {

enum class Rule : uint8_t {
    BadCommand,
    ReservedBits,
    UnsetRegister,
    Stop,
    FieldRange,
    Types,
    ZeroPoint,
    UnknownBehaviour,
    Alignment,
    OutsideRegion,
    WritesConstants,
    Overlap,
    StreamLength,
    WeightStream,
    Block,
    ShramLayout,
    MissingDmaWait,
    MissingKernelWait,
    BlockDependency,
    StaleTable,
    Chain,
    KeptAccumulators,
    Branch,
    // The rest are doubtful: the references leave it open whether the chip minds.
    TallKernel,
    WindowDependency,
    PartialOverlap,
    ReduceSumLayout,
    SecondInputBuffer,
    LostRegister,
};
inline constexpr size_t rule_count = index_of(Rule::LostRegister) + 1;

std::string_view name_of(Rule rule);

class Findings {
public:
    /// One fault often repeats in every stripe; this many of each rule are kept.
    static constexpr int limit_per_rule = 100;

    /// The command that later findings are about, in bytes from the start of the stream.
    void move_to(int64_t offset) { offset_ = offset; }
    void add(Rule rule, std::string message);
    [[nodiscard]] bool full(Rule rule) const { return counts_[index_of(rule)] >= limit_per_rule; }
    /// How many were added that are not doubtful, kept or not.
    [[nodiscard]] int64_t faults() const { return faults_; }

    /// Throws `Error` if any finding, or any of `rule`, is not doubtful.
    void refuse(std::optional<Rule> rule = {}) const;
    [[nodiscard]] std::vector<Finding> take() && { return std::move(findings_); }

private:
    int64_t offset_ = 0, faults_ = 0;
    std::vector<Finding> findings_;
    std::array<int, rule_count> counts_{};
};

} // namespace carina::ethos_u::decoded
