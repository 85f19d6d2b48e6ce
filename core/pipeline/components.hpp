// The components of one compilation, held so that a fault names the one whose fault it is.
#pragma once

#include "pipeline/pipeline.hpp"

#include <carina/architecture.hpp>
#include <carina/binary.hpp>

namespace carina {

/// Throws `Error` rather than give a component addresses that it would misread.
template <class Interface>
void require_regions(const Choice& choice, const Interface& component, const MemorySystem& memory) {
    if (memory.has_regions() && !component.understands(Feature::Regions)) {
        throw Error(choice.description() +
                    " does not understand regions, which separate inputs, outputs and state, "
                    "resident constants and banks all need");
    }
}

class Components {
public:
    /// Throws `Error` if the pipeline's guide cannot guide a search.
    Components(const Pipeline& pipeline, const Target& target);

    [[nodiscard]] const Architecture& architecture() const { return *architecture_; }
    [[nodiscard]] const PerformanceModel& guide() const { return *guide_; }

    [[nodiscard]] Binary encode(const Graph& graph, const Workload& workload,
                                const Program& program) const;
    /// Any finding of the decoder's checker is an error that names the encoder.
    void check(const std::vector<Call>& calls) const;
    [[nodiscard]] std::string disassemble(const Call& call) const;
    [[nodiscard]] std::vector<Trace> traces(const std::vector<Call>& calls) const;
    /// By the judging model.
    [[nodiscard]] double cycles(const std::vector<Call>& calls) const;

private:
    Choice encoder_choice_, decoder_choice_;
    std::unique_ptr<Architecture> architecture_;
    std::unique_ptr<PerformanceModel> guide_, judge_;
    std::unique_ptr<Encoder> encoder_;
    std::unique_ptr<Decoder> decoder_;
};

} // namespace carina
