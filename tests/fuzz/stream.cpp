// The stream decoder, with all that reads its operations: disassembler, trace, checker, simulator.
// An input is a compiled model or a payload; failing that, its words are taken for commands.
#include "ethos_u55_u65/accelerator.hpp"
#include "ethos_u55_u65/instruments.hpp"
#include "ethos_u55_u65/registers.hpp"
#include "ethos_u85/instruments.hpp"
#include "ethos_u85/registers.hpp"
#include "format_tflite/tflite.hpp"

#include <carina/error.hpp>

#include <cstring>

namespace carina::ethos_u {
namespace {

// Larger work is legal, but would leave no time for other inputs.
constexpr int64_t max_memory_bytes = 1 << 20;
constexpr double max_operations = 4e6;

bool is_quick(const Call& call, const Trace& trace) {
    double operations = 0;
    for (const Event& event : trace) {
        if (const Job* job = std::get_if<Job>(&event.what)) {
            operations +=
                static_cast<double>(useful_operations(*job) + job->input.shape.elements());
        }
    }
    return operations <= max_operations && *call.arena_bytes <= max_memory_bytes &&
           *call.cache_bytes <= max_memory_bytes;
}

void exercise(const decoded::Instruments& chips, const Call& call) {
    chips.disassemble(call, true);
    chips.check(call, false);
    chips.disassemble(call, false);
    const Trace trace = chips.trace(call);
    if (call.arena_bytes && is_quick(call, trace)) {
        chips.check(call, true);
        std::vector<uint8_t> arena(*call.arena_bytes, 3);
        chips.run(call, arena, nullptr);
    }
}

/// The first byte chooses the accelerator.
Call wrapped(const Bytes& input) {
    const auto words = static_cast<uint32_t>(input.size() / 4 - 1);
    const size_t older = accelerators().size();
    const size_t index = input.data()[0] % (older + ethos_u85::accelerators().size());
    const auto [config_word, id_word] =
        index < older
            ? std::pair(accelerators()[index].config_word, payload::id_word)
            : std::pair(ethos_u85::accelerators()[index - older].config_word, ethos_u85::id_word);
    const std::array header{payload::cop1_magic,   payload::configuration_action,
                            config_word,           id_word,
                            payload::no_op_action, payload::no_op_action,
                            payload::no_op_action, payload::stream_action(words)};
    std::vector<uint8_t> bytes(sizeof header + size_t{4} * words);
    std::memcpy(bytes.data(), header.data(), sizeof header);
    std::copy_n(input.data() + 4, size_t{4} * words, bytes.data() + sizeof header);
    return {Bytes(std::move(bytes)), input, 1 << 16, 1 << 16};
}

void run(const Bytes& input) {
    for (const decoded::Instruments* chips :
         {&decoded::instruments, &ethos_u85::decoded::instruments}) {
        const std::vector<Call> calls =
            input.text().substr(4, 4) == "TFL3"
                ? calls_for(*chips, read_tflite(input))
                : std::vector{input.text().starts_with("COP") ? Call{input} : wrapped(input)};
        for (const Call& call : calls) {
            if (chips->identify(call.payload)) {
                exercise(*chips, call);
            }
        }
    }
}

} // namespace
} // namespace carina::ethos_u

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        if (size >= 4) {
            carina::ethos_u::run(carina::Bytes({data, data + size}));
        }
    } catch (const carina::Error&) {
    }
    return 0;
}
