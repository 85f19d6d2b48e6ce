#include "ethos_u/checker/checker.hpp"

#include "ethos_u/commands/stream_reader.hpp"

namespace carina::ethos_u::decoded {

std::vector<Finding> check_call(const Call& call, bool /*weights*/) {
    Findings findings;
    StreamReader reader(unwrap(call.payload.span()), findings);
    while (reader.next() != nullptr) {
    }
    return std::move(findings).take();
}

} // namespace carina::ethos_u::decoded
