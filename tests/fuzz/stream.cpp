// The stream decoder, with all that reads its operations: disassembler, trace, checker, simulator.
// An input is a compiled model or a payload; failing that, its words are taken for commands.
#include "ethos_u55_u65/checker/checker.hpp"
#include "ethos_u55_u65/decoder/disassembler.hpp"
#include "ethos_u55_u65/decoder/trace.hpp"
#include "ethos_u55_u65/registers.hpp"
#include "ethos_u55_u65/simulator/simulator.hpp"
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
            operations += static_cast<double>(job->output.shape.elements()) * job->kernel.height *
                              job->kernel.width *
                              (job->kind == TaskKind::Convolution ? job->input.shape.c : 1) +
                          static_cast<double>(job->input.shape.elements());
        }
    }
    return operations <= max_operations && *call.arena_bytes <= max_memory_bytes &&
           *call.cache_bytes <= max_memory_bytes;
}

void exercise(const Call& call) {
    const decoded::Payload payload = decoded::unwrap(call.payload.span());
    decoded::list_commands(payload);
    decoded::check_call(call, false);
    decoded::list_operations(payload);
    const Trace trace = decoded::trace_of(payload);
    if (call.arena_bytes && is_quick(call, trace)) {
        decoded::check_call(call, true);
        std::vector<uint8_t> arena(*call.arena_bytes, 3);
        decoded::simulate(call, arena);
    }
}

/// The first byte chooses the accelerator.
Call wrapped(const Bytes& input) {
    const auto words = static_cast<uint32_t>(input.size() / 4 - 1);
    const Accelerator& accelerator = accelerators()[input.data()[0] % accelerators().size()];
    const std::array header{payload::cop1_magic,     payload::configuration_action,
                            accelerator.config_word, payload::id_word,
                            payload::no_op_action,   payload::no_op_action,
                            payload::no_op_action,   payload::stream_action(words)};
    std::vector<uint8_t> bytes(sizeof header);
    std::memcpy(bytes.data(), header.data(), sizeof header);
    bytes.insert(bytes.end(), input.data() + 4, input.data() + 4 + size_t{4} * words);
    return {Bytes(std::move(bytes)), input, 1 << 16, 1 << 16};
}

void run(const Bytes& input) {
    if (input.text().substr(4, 4) == "TFL3") {
        for (const Call& call : decoded::calls_in(read_tflite(input))) {
            exercise(call);
        }
    } else {
        exercise(input.text().starts_with("COP") ? Call{input} : wrapped(input));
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
