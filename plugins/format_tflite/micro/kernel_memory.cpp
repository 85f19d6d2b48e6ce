// The memory of the reference kernels. A kernel that is not named here takes none.
#include "format_tflite/micro/kernel_memory.hpp"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>

namespace carina::micro {
namespace {

constexpr int64_t word = 4; ///< An int32 or a float.

/// The sizes among a custom operator's options, which are a FlexBuffer map.
class CustomOptions {
public:
    explicit CustomOptions(const Operator& op)
        : bytes_(op.custom_options.span().begin(), op.custom_options.span().end()) {
        if (bytes_.empty() || !flexbuffers::VerifyBuffer(bytes_.data(), bytes_.size())) {
            bytes_.clear();
        }
    }

    /// 0 if it is absent. No arena could hold more than the limit, which keeps products in range.
    [[nodiscard]] int64_t operator[](const char* key) const {
        constexpr int64_t limit = 1 << 20;
        return bytes_.empty() ? 0
                              : std::clamp<int64_t>(
                                    flexbuffers::GetRoot(bytes_).AsMap()[key].AsInt64(), 0, limit);
    }

private:
    std::vector<uint8_t> bytes_;
};

void add_detection(const Operands& operands, KernelMemory& memory) {
    const CustomOptions options(operands.op);
    const int64_t boxes = length(operands.input(0), 1), most = options["max_detections"];
    const int64_t list = word * boxes; // One number for each box.
    memory.working = {boxes,
                      4 * list,
                      word * operands.input(1).elements(),
                      list,
                      list,
                      most * list,
                      most * list,
                      list,
                      most * list,
                      std::max(options["num_classes"], most) * list,
                      std::min(boxes, most) * list};
}

/// The kernels of the audio front end.
void add_signal(const Operands& operands, KernelMemory& memory) {
    const std::string& type = operands.op.type;
    const CustomOptions options(operands.op);
    const Tensor& input = operands.input(0);
    const int64_t frame = std::max<int64_t>(length(input, -1), 1), element = size_of(input.type);
    // Each has a header, two pointers to it, and every 16-bit sample twice.
    const auto keep_rings = [&](int64_t samples, int64_t count) {
        memory.keep(80 + 4 * samples, count);
    };
    if (type == "SignalRfft" || type == "SignalIrfft") {
        // A header, and 1.25 complex numbers a point.
        memory.keep(320 + options["fft_length"] * element * 5 / 2);
        if (type == "SignalRfft") {
            memory.working = {options["fft_length"] * element};
        }
    } else if (type == "SignalFilterBank") {
        memory.keep(8 * (options["num_channels"] + 1));
    } else if (type == "SignalFilterBankSpectralSubtraction") {
        memory.keep(word * options["num_channels"]);
    } else if (type == "SignalDelay") {
        keep_rings(frame + options["delay_length"], input.elements() / frame);
    } else if (type == "SignalFramer") {
        keep_rings(round_up(options["frame_size"], std::max<int64_t>(options["frame_step"], 1)),
                   input.elements() / frame);
    } else if (type == "SignalStacker") {
        keep_rings(options["num_channels"] *
                       (options["stacker_left_context"] + options["stacker_right_context"] + 1),
                   1);
    } else if (type == "SignalOverlapAdd") {
        memory.keep(16 + frame * element,
                    input.elements() / frame / std::max<int64_t>(length(input, -2), 1));
    }
}

void add_custom(const Operands& operands, const Build& build, KernelMemory& memory) {
    const Operator& op = operands.op;
    if (op.type == "ethos-u") { // The addresses and the sizes that it passes to the driver.
        const auto tensors = static_cast<int64_t>(op.inputs.size() + op.outputs.size());
        memory.working = {8 * tensors, build.pointer_bytes * tensors};
    } else if (op.type == "TFLite_Detection_PostProcess") {
        add_detection(operands, memory);
    } else if (op.type.starts_with("Signal")) {
        add_signal(operands, memory);
    }
}

/// A multiplier and a shift for each channel, and room to unpack 4-bit weights.
void add_layer(const Operands& operands, KernelMemory& memory) {
    const Tensor& weights = operands.input(1);
    if (operands.op.kind != OperatorKind::FullyConnected ||
        weights.quantisation.scales.size() > 1) {
        memory.keep(word * length(operands.output(), -1), 2);
    }
    if (weights.type == DataType::Other) {
        memory.working.push_back(weights.elements());
    }
}

/// It sums into a whole output of wide values.
void add_transposed_convolution(const Operands& operands, KernelMemory& memory) {
    const DataType type = operands.data().type;
    if (type != DataType::Float32) {
        memory.working.push_back(operands.output().elements() * word * size_of(type));
    }
    if (const Tensor& bias = operands.input(3); bias.type == DataType::Int16) {
        memory.working.push_back(8 * bias.elements());
    }
}

/// It keeps a transposed copy of each operand that does not lie as it wants.
void add_matrix_product(const Operands& operands, KernelMemory& memory) {
    constexpr int64_t header_bytes = 64;
    if (operands.op.attributes.transpose_left) {
        memory.keep(header_bytes + operands.input(0).size_bytes());
    }
    if (!operands.op.attributes.transpose_right) {
        memory.keep(header_bytes + operands.input(1).size_bytes());
    }
}

void add_reduction(const Operands& operands, KernelMemory& memory) {
    const OperatorKind kind = operands.op.kind;
    const Tensor& data = operands.data();
    if ((kind == OperatorKind::Mean || kind == OperatorKind::Sum) &&
        data.type != DataType::Float32) {
        memory.working.push_back(word * operands.output().elements());
    }
    memory.working.push_back(word * std::ssize(data.shape));
    memory.working.push_back(word * operands.input(1).elements());
}

void add_svdf(const Operands& operands, KernelMemory& memory) {
    const int64_t batches = length(operands.data(), 0), filters = length(operands.input(1), 0);
    memory.working.push_back(word * batches * filters);
    if (operands.data().type != DataType::Float32) {
        memory.working.push_back(word * operands.output().elements());
    }
}

} // namespace

KernelMemory memory_of(const Operands& operands, const Build& build) {
    constexpr int64_t softmax_table_bytes = 1026;
    constexpr size_t lstm_cell_state = 19;
    KernelMemory memory;
    switch (operands.op.kind) {
        using enum OperatorKind;
    case Custom: add_custom(operands, build, memory); break;
    case Convolution:
    case DepthwiseConvolution:
    case FullyConnected: add_layer(operands, memory); break;
    case TransposedConvolution:
        add_layer(operands, memory);
        add_transposed_convolution(operands, memory);
        break;
    case BatchMatMul: add_matrix_product(operands, memory); break;
    case Mean:
    case Sum:
    case ReduceMax:
    case ReduceMin:
    case ReduceAll: add_reduction(operands, memory); break;
    case Svdf: add_svdf(operands, memory); break;
    case Lstm: memory.working.assign(4, operands.input(lstm_cell_state).size_bytes()); break;
    case MirrorPad: memory.working.assign(2, word * std::ssize(operands.data().shape)); break;
    case AddN: memory.working = {build.pointer_bytes * std::ssize(operands.op.inputs)}; break;
    case Softmax:
        memory.keep(softmax_table_bytes, operands.data().type == DataType::Int16 ? 2 : 0);
        break;
    default: break;
    }
    if (build.kernels != KernelSet::Reference) {
        use_cmsis_nn(operands, build.kernels, memory);
    }
    return memory;
}

} // namespace carina::micro
