// From a rewritten Graph to a Plan: lowering it, then replaying a schedule or searching for one.
#pragma once

#include "pipeline/components.hpp"
#include "plan/plan.hpp"

namespace carina {

/// One lowering of the model, and what its scheduling gave.
struct Candidate {
    Form form = Form::Quick;
    Lowering lowering;
    Plan plan;
};

/// Which constants stay in SRAM between inferences.
struct ResidentChoice {
    bool commands = false;
    bool everything = false;
    std::vector<OperatorId> whole;  ///< Layers whose constants all stay.
    std::vector<OperatorId> partly; ///< Those that get the room that is left, the first first.
    int64_t room_bytes = 0;         ///< For all of them, without the commands.
};

/// A model's part in an arena that it shares; see `Limits`.
struct ArenaShare {
    int64_t state_offset = 0, state_bytes = 0;
};

struct Planning {
    const Pipeline& pipeline;
    const Components& components;
    const Graph& graph;
    Target target;
    std::optional<int64_t> budget_bytes;
    std::function<void(const Workload&)> on_lowered;
    ResidentChoice residents;
    ArenaShare share;

    /// The result has no plan yet.
    [[nodiscard]] Candidate lower(Form form) const;
    /// Throws `Error`, naming the file, if the saved schedule breaks a rule. If the model's tasks
    /// have changed since it was saved, the choices that still fit are kept, with a note.
    [[nodiscard]] Candidate replay(Candidate candidate, const Node& saved,
                                   const Graph& source) const;
    /// The lean form gets a turn too, unless it has no chance.
    [[nodiscard]] Candidate search(Candidate quick) const;
};

} // namespace carina
