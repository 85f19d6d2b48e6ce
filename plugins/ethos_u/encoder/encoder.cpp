#include "ethos_u/encoder/encoder.hpp"

#include <fmt/format.h>

#include <cstring>

namespace carina::ethos_u::encoder {
namespace {

using Words = std::vector<uint32_t>;

Words cop1_header(const Header& header, uint32_t stream_words) {
    using namespace payload;
    return {cop1_magic,   configuration_action, header.config_word, header.id_word,
            no_op_action, no_op_action,         no_op_action,       stream_action(stream_words)};
}

Words cop2_header(const Header& header, uint32_t stream_words, int64_t cache_bytes) {
    using namespace payload;
    const uint32_t entry_bytes = 4 + cop2_metadata_bytes + 4 * stream_words;
    // clang-format off
    return {cop2_magic, cop2_version, 8 + entry_bytes, 0,
            cop2_stream_entry, entry_bytes,
            cop2_metadata_bytes, cop2_metadata_magic, cop2_version, cop2_metadata_body_bytes,
            header.config_word, header.id_word, header.separate_io ? cop2_separate_io : cop2_one_arena, static_cast<uint32_t>(cache_bytes), 0,
            cop2_padding};
    // clang-format on
}

Bytes wrap(const Header& header, const Words& stream, int64_t cache_bytes) {
    if (std::ssize(stream) * 4 > payload::max_stream_bytes) {
        throw Error(fmt::format("a command stream has {} bytes, and the driver takes at most {}; "
                                "a larger SRAM budget allows fewer stripes",
                                stream.size() * 4, payload::max_stream_bytes));
    }
    const auto count = static_cast<uint32_t>(stream.size());
    Words words =
        header.cop2 ? cop2_header(header, count, cache_bytes) : cop1_header(header, count);
    words.insert(words.end(), stream.begin(), stream.end());
    std::vector<uint8_t> bytes(words.size() * 4);
    std::memcpy(bytes.data(), words.data(), bytes.size());
    return Bytes(std::move(bytes));
}

/// The version of the streams that makes the file at most 2% larger than the shortest does.
size_t tidiest_affordable(const std::vector<CommandStream>& streams, int64_t constant_bytes) {
    constexpr int64_t least_other_bytes = 700; // The tables of a file with one call.
    const auto file_bytes = [&](size_t version) {
        int64_t bytes = least_other_bytes + constant_bytes;
        for (const CommandStream& stream : streams) {
            bytes += 4 * std::ssize(stream.words[version]);
        }
        return bytes;
    };
    size_t version = index_of(Tidiness::All);
    while (file_bytes(version) * 100 > file_bytes(0) * 102) {
        --version;
    }
    return version;
}

} // namespace

std::vector<Bytes> payloads_of(const Header& header, const std::vector<CommandStream>& streams,
                               const Program& program, bool proven_only) {
    int64_t constant_bytes = 0;
    for (const StoredConstant& constant : program.constants) {
        constant_bytes += static_cast<int64_t>(constant.packed.bytes.size());
    }
    const size_t version =
        proven_only ? index_of(Tidiness::All) : tidiest_affordable(streams, constant_bytes);
    std::vector<Bytes> payloads;
    payloads.reserve(streams.size());
    for (const CommandStream& stream : streams) {
        payloads.push_back(
            wrap(header, stream.words[version], stream.tasks.empty() ? 0 : program.cache_bytes));
    }
    return payloads;
}

std::vector<OptionSpec> encoder_options(int most_block_dependency) {
    return {{"payload",
             std::string("cop1"),
             "The driver payload's format. Only recent drivers know cop2.",
             {"cop1", "cop2"}},
            {"block_dependency",
             std::string("address"),
             "Let an operation start before the previous one ends where their addresses allow, or "
             "never.",
             {"address", "none"}},
            {"max_block_dependency",
             int64_t{most_block_dependency},
             "The most blocks by which operations overlap.",
             {},
             0,
             static_cast<double>(most_block_dependency)}};
}

} // namespace carina::ethos_u::encoder
