#include "pipeline/components.hpp"

#include "pipeline/checked_components.hpp"
#include "pipeline/estimate.hpp"

#include <fmt/core.h>

namespace carina {

Components::Components(const Pipeline& pipeline, const Target& target)
    : encoder_choice_(pipeline.encoder),
      decoder_choice_(pipeline.find(Kind::Decoder, target.chip.family)),
      architecture_(make_architecture(pipeline.architecture, target)),
      guide_(make_performance_model(pipeline.guide, target)),
      judge_(make_performance_model(pipeline.judge, target)),
      encoder_(encoder_choice_.make<Encoder>(target)), decoder_(decoder_choice_.make<Decoder>()) {
    require_regions(encoder_choice_, *encoder_, target.memory);
    if (!guide_->can_guide()) {
        throw Error(fmt::format("{} only judges whole calls, so it cannot guide a search; "
                                "name it as performance.judge, and another as the guide",
                                pipeline.guide.description()));
    }
}

Binary Components::encode(const Graph& graph, const Workload& workload,
                          const Program& program) const {
    return encoder_choice_.guard("encoding",
                                 [&] { return encoder_->encode(graph, workload, program); });
}

void Components::check(const std::vector<Call>& calls) const {
    for (size_t i = 0; i < calls.size(); ++i) {
        std::vector<Finding> findings;
        // The decoder's `Error` means a malformed payload; any other exception is its own fault.
        decoder_choice_.guard("checking a call", [&] {
            encoder_choice_.hold_to_rules([&] { findings = decoder_->check(calls[i], false); });
        });
        if (!findings.empty()) {
            encoder_choice_.broke(fmt::format("{} at byte {} of call {}: {} ({} in all)",
                                              findings[0].rule, findings[0].offset, i,
                                              findings[0].message, findings.size()));
        }
    }
}

std::string Components::disassemble(const Call& call) const {
    return decoder_choice_.guard("disassembling a call",
                                 [&] { return decoder_->disassemble(call, false); });
}

std::vector<Trace> Components::traces(const std::vector<Call>& calls) const {
    std::vector<Trace> traces;
    decoder_choice_.guard("tracing a call", [&] {
        encoder_choice_.hold_to_rules([&] { traces = traces_of(*decoder_, calls); });
    });
    return traces;
}

double Components::cycles(const std::vector<Call>& calls) const {
    double total = 0;
    for (const Trace& trace : traces(calls)) {
        total += judge_->time(trace).cycles;
    }
    return total;
}

} // namespace carina
