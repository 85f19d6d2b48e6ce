// The Encoder component, for a chip's `CommandSet`.
#pragma once

#include "ethos_u/encoder/stream_encoder.hpp"

#include <carina/ethos_u/model_builder.hpp>
#include <carina/plugin.hpp>

namespace carina::ethos_u::encoder {

/// What a payload tells the driver.
struct Header {
    uint32_t config_word = 0, id_word = 0;
    bool cop2 = false;
    bool separate_io = false;
};

/// Wraps the tidiest version of the streams that the file can afford.
std::vector<Bytes> payloads_of(const Header& header, const std::vector<CommandStream>& streams,
                               const Program& program, bool proven_only);
std::vector<OptionSpec> encoder_options(int most_block_dependency);

template <class Commands> class EthosEncoder final : public Encoder {
public:
    explicit EthosEncoder(const Settings& settings)
        : target_(settings.target),
          blank_(target_.chip), header_{blank_.config_word(), Commands::id_word,
                                        settings.options.text("payload") == "cop2",
                                        target_.memory.region_for(RegionUse::Inputs) != 0},
          options_{settings.options.text("block_dependency") == "none"
                       ? 0
                       : static_cast<int>(settings.options.integer("max_block_dependency")),
                   target_.proven_only} {}

    [[nodiscard]] Binary encode(const Graph& graph, const Workload& workload,
                                const Program& program) const override {
        std::vector<CommandStream> streams;
        for (const std::span<const Step> steps : npu_runs(graph, workload, program)) {
            streams.push_back(
                StreamEncoder(blank_, target_.chip, workload, program, steps, options_).run());
        }
        Binary binary = build_model(graph, workload, program,
                                    payloads_of(header_, streams, program, options_.proven_only));
        for (CommandStream& stream : streams) {
            binary.tasks.push_back(std::move(stream.tasks));
        }
        if (!target_.runtime.shares_arena) {
            hide_lstms_from_delegate(binary.model);
        }
        return binary;
    }

    [[nodiscard]] bool understands(Feature feature) const override {
        return feature == Feature::Regions;
    }

private:
    Target target_;
    Commands blank_; ///< Each stream starts as a copy of it.
    Header header_;
    StreamOptions options_;
};

template <class Commands> void add_encoder(Registry& registry, std::string_view family) {
    registry.add<Encoder, EthosEncoder<Commands>>(std::string(family),
                                                  "Writes command streams for Arm's driver.",
                                                  encoder_options(Commands::most_block_dependency));
}

} // namespace carina::ethos_u::encoder
