// The Encoder component of both chips.
#include "ethos_u55_u65/components.hpp"
#include "ethos_u55_u65/encoder/command_stream.hpp"
#include "ethos_u55_u65/registers.hpp"

#include <carina/error.hpp>
#include <carina/ethos_u/model_builder.hpp>

#include <fmt/core.h>

#include <cstring>

namespace carina::ethos_u {
namespace {

using Words = std::vector<uint32_t>;

Words cop1_header(const Accelerator& accelerator, uint32_t stream_words) {
    using namespace payload;
    return {cop1_magic,   configuration_action, accelerator.config_word,    id_word, no_op_action,
            no_op_action, no_op_action,         stream_action(stream_words)};
}

Words cop2_header(const Accelerator& accelerator, uint32_t stream_words, int64_t cache_bytes) {
    using namespace payload;
    const uint32_t entry_bytes = 4 + cop2_metadata_bytes + 4 * stream_words;
    // clang-format off
    return {cop2_magic, cop2_version, 8 + entry_bytes, 0,
            cop2_stream_entry, entry_bytes,
            cop2_metadata_bytes, cop2_metadata_magic, cop2_version, cop2_metadata_body_bytes,
            accelerator.config_word, id_word, cop2_one_arena, static_cast<uint32_t>(cache_bytes), 0,
            cop2_padding};
    // clang-format on
}

/// The version of the streams that makes the file at most 2% larger than the shortest does.
size_t tidiest_affordable(const std::vector<encoder::CommandStream>& streams,
                          int64_t constant_bytes) {
    constexpr int64_t least_other_bytes = 700; // The tables of a file with one call.
    const auto file_bytes = [&](size_t version) {
        int64_t bytes = least_other_bytes + constant_bytes;
        for (const encoder::CommandStream& stream : streams) {
            bytes += 4 * std::ssize(stream.words[version]);
        }
        return bytes;
    };
    size_t version = index_of(encoder::Tidiness::All);
    while (file_bytes(version) * 100 > file_bytes(0) * 102) {
        --version;
    }
    return version;
}

class EthosEncoder final : public Encoder {
public:
    explicit EthosEncoder(const Settings& settings)
        : accelerator_(accelerator_of(settings.target.chip)),
          for_delegate_(!settings.target.runtime.shares_arena),
          cop2_(settings.options.text("payload") == "cop2"),
          options_{settings.options.text("block_dependency") == "none"
                       ? 0
                       : static_cast<int>(settings.options.integer("max_block_dependency")),
                   settings.target.proven_only} {}

    [[nodiscard]] Binary encode(const Graph& graph, const Workload& workload,
                                const Program& program) const override {
        std::vector<encoder::CommandStream> streams;
        for (const std::span<const Step> steps : npu_runs(graph, workload, program)) {
            streams.push_back(
                encoder::encode_steps(accelerator_, workload, program, steps, options_));
        }
        const size_t version = options_.proven_only
                                   ? index_of(encoder::Tidiness::All)
                                   : tidiest_affordable(streams, program.constant_bytes);
        std::vector<Bytes> payloads;
        std::vector<std::vector<TaskId>> tasks;
        for (encoder::CommandStream& stream : streams) {
            payloads.push_back(
                wrap(stream.words[version], stream.tasks.empty() ? 0 : program.cache_bytes));
            tasks.push_back(std::move(stream.tasks));
        }
        Binary binary = build_model(graph, workload, program, payloads);
        binary.tasks = std::move(tasks);
        if (for_delegate_) {
            hide_lstms_from_delegate(binary.model);
        }
        return binary;
    }

private:
    [[nodiscard]] Bytes wrap(const Words& stream, int64_t cache_bytes) const {
        if (std::ssize(stream) * 4 > payload::max_stream_bytes) {
            throw Error(
                fmt::format("a command stream has {} bytes, and the driver takes at most {}; "
                            "a larger SRAM budget allows fewer stripes",
                            stream.size() * 4, payload::max_stream_bytes));
        }
        const auto count = static_cast<uint32_t>(stream.size());
        Words words = cop2_ ? cop2_header(accelerator_, count, cache_bytes)
                            : cop1_header(accelerator_, count);
        words.insert(words.end(), stream.begin(), stream.end());
        std::vector<uint8_t> bytes(words.size() * 4);
        std::memcpy(bytes.data(), words.data(), bytes.size());
        return Bytes(std::move(bytes));
    }

    const Accelerator& accelerator_;
    bool for_delegate_;
    bool cop2_;
    encoder::StreamOptions options_;
};

} // namespace

void register_encoder(Registry& registry) {
    registry.add<Encoder, EthosEncoder>(
        std::string(accelerators().front().family), "Writes command streams for Arm's driver.",
        {{"payload",
          std::string("cop1"),
          "The driver payload's format. Only recent drivers know cop2.",
          {"cop1", "cop2"}},
         {"block_dependency",
          std::string("address"),
          "Let an operation start before the previous one ends where their addresses allow, or "
          "never.",
          {"address", "none"}},
         {"max_block_dependency",
          int64_t{3},
          "The most blocks by which operations overlap.",
          {},
          0,
          3}});
}

} // namespace carina::ethos_u
