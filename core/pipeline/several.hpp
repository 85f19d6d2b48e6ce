// Several models in one arena. Their state is stacked below it, and all the rest overlaps.
#pragma once

#include "pipeline/compile.hpp"

namespace carina {

struct Member {
    ModelFile model;
    Pipeline pipeline;
};

/// A budget and a limit on the arena include the state of all, and the models share the room for
/// resident constants. Throws `Error` if they need different chips or settings of the driver.
std::vector<Compilation> compile_together(std::vector<Member> members,
                                          const CompileOptions& options);

} // namespace carina
