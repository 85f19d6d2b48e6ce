#include <carina/inference.hpp>

#include <carina/error.hpp>

#include <algorithm>
#include <random>

namespace carina {
namespace {

using std::to_string;

constexpr size_t largest_arena_bytes = size_t{512} << 20;

std::span<uint8_t> place_of(const Tensor& tensor, std::span<uint8_t> arena) {
    if (!tensor.arena_offset || *tensor.arena_offset < 0) {
        throw Error("the tensor '" + tensor.name + "' has no planned place in the arena");
    }
    return arena.subspan(static_cast<size_t>(*tensor.arena_offset),
                         static_cast<size_t>(tensor.size_bytes()));
}

/// A read of bytes that nothing wrote must not go unnoticed, as it might with zeros.
std::vector<uint8_t> fresh_arena(const Graph& model) {
    const auto size = static_cast<size_t>(planned_arena_bytes(model));
    if (size > largest_arena_bytes) {
        throw Error("the arena of " + to_string(size) + " bytes is past the simulator's limit of " +
                    to_string(largest_arena_bytes >> 20) + " MiB");
    }
    std::vector<uint8_t> arena(size);
    std::ranges::generate(arena, [junk = std::minstd_rand()]() mutable { return junk() >> 8; });
    for (const Tensor& tensor : model.tensors) {
        if (tensor.variable && tensor.arena_offset) {
            std::ranges::fill(place_of(tensor, arena), reset_byte(tensor));
            std::ranges::copy(tensor.first_value.span(), place_of(tensor, arena).begin());
        }
    }
    return arena;
}

} // namespace

uint8_t reset_byte(const Tensor& variable) {
    const std::vector<int64_t>& zero = variable.quantisation.zero_points;
    return static_cast<uint8_t>(variable.type == DataType::Int8 && !zero.empty() ? zero[0] : 0);
}

RegionAddress address_in(const Call& call, int64_t arena_offset) {
    for (size_t region = 1; region < region_count; ++region) {
        const CallRegion& at = call.regions[region];
        if (const int64_t offset = arena_offset - at.arena_offset;
            at.constants.empty() && offset >= 0 && offset < at.size_bytes) {
            return {static_cast<int>(region), offset};
        }
    }
    return {0, arena_offset - call.arena_offset};
}

int64_t planned_arena_bytes(const Graph& model) {
    int64_t end = 0;
    for (const Tensor& tensor : model.tensors) {
        if (tensor.arena_offset) {
            end = std::max(end, *tensor.arena_offset + tensor.size_bytes());
        }
    }
    for (const Graph& body : model.bodies) {
        end = std::max(end, planned_arena_bytes(body));
    }
    return end;
}

std::vector<Bytes> simulate(const Graph& model, const std::vector<Call>& calls,
                            const Simulator& simulator, const std::vector<Bytes>& inputs) {
    if (std::ranges::any_of(calls, [](const Call& call) { return call.body.has_value(); })) {
        throw Error("the model has several subgraphs, which only `carina verify` and the Python "
                    "package can run");
    }
    if (calls.size() != model.operators.size()) {
        throw Error("the model has operators on the CPU (" +
                    to_string(model.operators.size() - calls.size()) +
                    "), and the simulator runs only the NPU's; `carina verify` and Python's "
                    "Interpreter run both");
    }
    if (inputs.size() != model.inputs.size()) {
        throw Error("give --input one file for each of the model's inputs: " +
                    to_string(model.inputs.size()) + ", not " + to_string(inputs.size()));
    }
    std::vector<uint8_t> arena = fresh_arena(model);
    for (size_t i = 0; i < inputs.size(); ++i) {
        const Tensor& tensor = model.tensors[model.inputs[i]];
        const std::span<uint8_t> place = place_of(tensor, arena);
        if (inputs[i].size() != place.size()) {
            throw Error("input " + to_string(i) + " ('" + tensor.name + "') takes " +
                        to_string(place.size()) + " bytes of " + std::string(name_of(tensor.type)) +
                        ", and its file has " + to_string(inputs[i].size()));
        }
        std::ranges::copy(inputs[i].span(), place.begin());
    }
    for (const Call& call : calls) {
        simulator.run(call, arena);
    }
    std::vector<Bytes> outputs;
    for (const TensorId id : model.outputs) {
        const Tensor& tensor = model.tensors[id];
        const auto bytes = tensor.constant() ? tensor.data.span() : place_of(tensor, arena);
        outputs.emplace_back(std::vector<uint8_t>(bytes.begin(), bytes.end()));
    }
    return outputs;
}

} // namespace carina
