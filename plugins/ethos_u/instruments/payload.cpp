#include "ethos_u/instruments/payload.hpp"

#include "ethos_u/command_format.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

/// A `Wrapping` whose parts may be missing.
struct Contents {
    std::optional<uint32_t> config_word;
    uint32_t id_word = 0;
    std::optional<std::span<const uint8_t>> stream;
    int64_t fast_memory_bytes = 0;
};

class Cursor {
public:
    explicit Cursor(std::span<const uint8_t> bytes) : rest_(bytes) {}

    [[nodiscard]] size_t remaining() const { return rest_.size(); }

    std::span<const uint8_t> take(uint64_t size, std::string_view what) {
        if (size > rest_.size()) {
            throw Error(fmt::format("the driver payload is cut short: {} needs {} bytes, and {} "
                                    "are left",
                                    what, size, rest_.size()));
        }
        const auto taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }

    uint32_t word(std::string_view what) { return word_at(take(4, what), 0); }

    uint64_t double_word(std::string_view what) {
        const uint64_t low = word(what);
        return low | uint64_t{word(what)} << 32;
    }

    void expect(uint32_t expected, std::string_view what) {
        if (const uint32_t found = word(what); found != expected) {
            throw Error(fmt::format("{} in the driver payload is {:#x}; expected {:#x}", what,
                                    found, expected));
        }
    }

private:
    std::span<const uint8_t> rest_;
};

Contents read_cop1(Cursor cursor) {
    Contents contents;
    while (cursor.remaining() > 0) {
        const uint32_t action = cursor.word("an action");
        switch (static_cast<payload::Action>(payload::action_id.get(action))) {
        case payload::Action::Configuration:
            contents.config_word = cursor.word("the configuration word");
            contents.id_word = cursor.word("the id word");
            break;
        case payload::Action::Stream: {
            if (contents.stream) {
                throw Error("the driver payload holds two command streams; expected one");
            }
            const uint64_t words =
                payload::action_high.get(action) << 16 | payload::action_parameter.get(action);
            contents.stream = cursor.take(4 * words, "the command stream");
            break;
        }
        case payload::Action::NoOp: break;
        default:
            throw Error(fmt::format("the driver payload has action {}, which the driver refuses",
                                    payload::action_id.get(action)));
        }
    }
    return contents;
}

Contents read_cop2(Cursor whole) {
    whole.expect(payload::cop2_version, "the version");
    Cursor entries(whole.take(whole.double_word("the size"), "the list of entries"));
    entries.expect(payload::cop2_stream_entry, "the entry's type");
    Cursor entry(entries.take(entries.word("the entry's size"), "the entry"));
    if (entries.remaining() > 0) {
        throw Error("the driver payload holds several entries; expected one command stream");
    }
    Cursor metadata(entry.take(entry.word("the metadata's size"), "the metadata"));
    metadata.expect(payload::cop2_metadata_magic, "the metadata's magic word");
    metadata.expect(payload::cop2_version, "the metadata's version");
    metadata.expect(payload::cop2_metadata_body_bytes, "the size of the metadata's body");
    Contents contents;
    contents.config_word = metadata.word("the configuration word");
    contents.id_word = metadata.word("the id word");
    metadata.word("the addressing mode");
    contents.fast_memory_bytes = static_cast<int64_t>(metadata.double_word("the fast memory size"));
    contents.stream = entry.take(entry.remaining(), "the command stream");
    return contents;
}

void check_stream(std::span<const uint8_t> stream, std::span<const uint8_t> bytes) {
    if (const auto start = stream.data() - bytes.data(); start % payload::alignment != 0) {
        throw Error(fmt::format("the command stream starts at byte {} of the payload; the driver "
                                "needs a multiple of {}",
                                start, payload::alignment));
    }
    if (stream.size() % 4 != 0 || std::ssize(stream) > payload::max_stream_bytes) {
        throw Error(fmt::format("the command stream has {} bytes; the driver needs whole words, "
                                "and at most {} MiB",
                                stream.size(), payload::max_stream_bytes >> 20));
    }
}

} // namespace

std::optional<Wrapping> read_wrapping(std::span<const uint8_t> bytes) {
    const uint32_t magic = bytes.size() < 4 ? 0 : word_at(bytes, 0);
    if (magic != payload::cop1_magic && magic != payload::cop2_magic) {
        return std::nullopt;
    }
    const int version = magic == payload::cop1_magic ? 1 : 2;
    const Cursor cursor(bytes.subspan(4));
    const Contents contents = version == 1 ? read_cop1(cursor) : read_cop2(cursor);
    if (!contents.config_word || !contents.stream) {
        throw Error(fmt::format("the driver payload has no {}",
                                contents.stream ? "configuration" : "command stream"));
    }
    return Wrapping{version, *contents.config_word, contents.id_word, *contents.stream,
                    contents.fast_memory_bytes};
}

/// The driver compares the product and the MACs, and then the versions.
bool is_for(const Identity& chip, const Wrapping& wrapping, std::span<const uint8_t> bytes) {
    using payload::version_major, payload::version_minor;
    constexpr uint32_t identity = payload::product.mask() | payload::log2_macs.mask();
    if ((chip.config_word & identity) != (wrapping.config_word & identity)) {
        return false;
    }
    if (chip.config_word != wrapping.config_word) {
        throw Error(fmt::format("the configuration word is {:#010x}; an {} has {:#010x}",
                                wrapping.config_word, chip.name, chip.config_word));
    }
    constexpr uint32_t version = version_major.mask() | version_minor.mask();
    if ((wrapping.id_word & version) != (chip.id_word & version)) {
        throw Error(fmt::format(
            "the payload is for architecture version {}.{}; the driver accepts only {}.{} on every "
            "{}",
            version_major.get(wrapping.id_word), version_minor.get(wrapping.id_word),
            version_major.get(chip.id_word), version_minor.get(chip.id_word), chip.family));
    }
    check_stream(wrapping.stream, bytes);
    return true;
}

} // namespace carina::ethos_u::decoded
