// Finds the NPU's operators in a compiled model, as TFLite Micro and the driver would.
#include "ethos_u/command_format.hpp"
#include "ethos_u/instruments/components.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <carina/inference.hpp>

namespace carina::ethos_u::decoded {
namespace {

constexpr std::string_view operator_code = "ethos-u";
/// A FlexBuffer that holds the integer 1.
constexpr std::string_view operator_options = "\x01\x04\x01";

/// The operator's first inputs; its real ones follow.
enum Input : uint8_t { Commands, Constants, Scratch, FastScratch, FixedInputs };

/// The application aligns the file, so a constant's address is as aligned as its place in it.
void check_constant(const Graph& model, const Tensor& tensor) {
    const auto place = reinterpret_cast<uintptr_t>(tensor.data.data()) -
                       reinterpret_cast<uintptr_t>(model.source.data());
    if (tensor.constant() && place < model.source.size() && place % payload::alignment != 0) {
        throw Error(fmt::format("tensor '{}' is at byte {} of the file; the driver needs a "
                                "multiple of {}",
                                tensor.name, place, payload::alignment));
    }
}

void check_scratch(const Tensor& tensor) {
    if (tensor.type != DataType::UInt8 || tensor.constant()) {
        throw Error(fmt::format("scratch tensor '{}' must be uint8 and have no data, because the "
                                "driver takes its element count for its size",
                                tensor.name));
    }
    if (tensor.arena_offset.value_or(0) % payload::alignment != 0) {
        throw Error(fmt::format("scratch tensor '{}' is at arena offset {}; the driver needs a "
                                "multiple of {}",
                                tensor.name, *tensor.arena_offset, payload::alignment));
    }
}

/// An operand that comes early enough in the list is a base address too. A row of bytes outside the
/// scratch tensor is there for that reason, unless it is an input or an output of the model.
std::optional<CallRegion> region_in(const Graph& model, TensorId id, const Call& call) {
    const Tensor& tensor = model.tensors[id];
    if (tensor.type != DataType::UInt8 || tensor.shape.size() != 1 || tensor.variable ||
        std::ranges::count(model.inputs, id) + std::ranges::count(model.outputs, id) > 0) {
        return std::nullopt;
    }
    if (tensor.constant()) {
        return CallRegion{0, tensor.size_bytes(), tensor.data};
    }
    const auto meets = [&](int64_t begin, int64_t size) {
        return *tensor.arena_offset < begin + size &&
               begin < *tensor.arena_offset + tensor.size_bytes();
    };
    if (!tensor.arena_offset || meets(call.arena_offset, call.arena_bytes.value_or(0)) ||
        std::ranges::any_of(call.regions, [&](const CallRegion& other) {
            return other.constants.empty() && meets(other.arena_offset, other.size_bytes);
        })) {
        return std::nullopt;
    }
    return CallRegion{*tensor.arena_offset, tensor.size_bytes()};
}

/// The stream reaches a real input or output through the scratch tensor or a region, so it must lie
/// in one. Those that come early enough in the list are handed to the driver as regions too.
void check_operand(const Graph& model, const Tensor& tensor, const Call& call, bool is_region) {
    if (tensor.constant()) {
        if (is_region) {
            check_constant(model, tensor);
        }
        return;
    }
    if (!tensor.arena_offset) {
        throw Error(fmt::format("tensor '{}' has no offset in OfflineMemoryAllocation, so the "
                                "stream cannot know where it is",
                                tensor.name));
    }
    const int64_t begin = *tensor.arena_offset, end = begin + tensor.size_bytes();
    if (is_region && begin % payload::alignment != 0) {
        throw Error(fmt::format("tensor '{}' is at arena offset {}; the driver needs a multiple "
                                "of {}",
                                tensor.name, begin, payload::alignment));
    }
    const auto [region, offset] = address_in(call, begin);
    if (offset < 0 || offset + tensor.size_bytes() >
                          (region == 0 ? *call.arena_bytes : call.regions[region].size_bytes)) {
        throw Error(fmt::format("tensor '{}' takes bytes {}..{} of the arena, but the scratch "
                                "tensor covers only {}..{}",
                                tensor.name, begin, end, call.arena_offset,
                                call.arena_offset + *call.arena_bytes));
    }
}

std::optional<Call> call_of(const Graph& model, OperatorId id, const Instruments& chips) {
    const Operator& op = model.operators[id];
    std::vector<TensorId> operands = op.inputs;
    operands.insert(operands.end(), op.outputs.begin(), op.outputs.end());
    if (op.inputs.size() < FixedInputs || std::ranges::count(operands, no_tensor) > 0) {
        throw Error("it lacks a tensor; expected commands, constants, scratch, fast scratch, and "
                    "then its inputs");
    }
    const auto tensor = [&](size_t index) -> const Tensor& {
        return model.tensors[operands[index]];
    };
    if (!chips.identify(tensor(Commands).data)) {
        return std::nullopt;
    }
    if (op.custom_options.text() != operator_options) {
        throw Error("its custom options are not the bytes 01 04 01; TFLite Micro refuses others");
    }
    check_constant(model, tensor(Commands));
    check_constant(model, tensor(Constants));
    check_scratch(tensor(Scratch));
    check_scratch(tensor(FastScratch));

    // A model that has no use for fast scratch may list the scratch tensor twice.
    const bool has_cache = operands[FastScratch] != operands[Scratch];
    Call call{.payload = tensor(Commands).data,
              .constants = tensor(Constants).data,
              .arena_bytes = tensor(Scratch).size_bytes(),
              .cache_bytes = has_cache ? tensor(FastScratch).size_bytes() : 0,
              .arena_offset = tensor(Scratch).arena_offset.value_or(0),
              .npu_operator = id};
    for (size_t index = FixedInputs; index < op.inputs.size() && index - Constants < region::count;
         ++index) {
        call.regions[region::to_host(static_cast<int>(index - Constants))] =
            region_in(model, operands[index], call).value_or(CallRegion{});
    }
    for (size_t index = FixedInputs; index < operands.size(); ++index) {
        check_operand(model, tensor(index), call, index - Constants < region::count);
    }
    return call;
}

} // namespace

std::vector<Call> calls_for(const Instruments& chips, const Graph& model) {
    std::vector<Call> calls;
    for (const OperatorId id : model.operators.ids()) {
        if (model.operators[id].type != operator_code) {
            continue;
        }
        try {
            if (std::optional<Call> call = call_of(model, id, chips)) {
                calls.push_back(std::move(*call));
            }
        } catch (const Error& error) {
            throw Error(
                fmt::format("operator {} ({}): {}", index_of(id), operator_code, error.what()));
        }
    }
    return calls;
}

} // namespace carina::ethos_u::decoded
