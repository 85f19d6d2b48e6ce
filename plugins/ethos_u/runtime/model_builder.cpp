// The commands reach every tensor through the scratch tensor, or through the tensor of a region.
// Those follow the scratch tensors, since the runtime makes the operands the NPU's base addresses
// in order. The operator still lists what it reads and leaves behind, since the runtime finds
// lifetimes that way.
//
// The runtime ends a tensor's life at the last operator that lists it, planned or not, and then
// lends its bytes to the kernels that ask for working buffers. State and kept inputs must outlive
// that. Up to the last call the scratch tensor covers them. If a CPU operator after it borrows
// memory, as MEAN does after an LSTM, the model ends in a closing call, which lists them and has no
// commands. No other operator could list them: CPU kernels check the number of their operands.
#include <carina/ethos_u/model_builder.hpp>

#include <carina/byte_range.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace carina::ethos_u {
namespace {

constexpr int alignment = 16;

Bytes constant_bytes(const Program& program, int region) {
    // The runtime takes an empty constant for a tensor that it must allocate.
    std::vector<uint8_t> bytes(static_cast<size_t>(
        std::max<int64_t>(program.bytes_in(Memory::Constants, region), alignment)));
    for (const StoredConstant& constant : program.constants) {
        if (const Bytes& packed = constant.packed.bytes; constant.region == region) {
            std::copy_n(packed.data(), packed.size(), bytes.data() + constant.offset);
        }
    }
    return Bytes(std::move(bytes));
}

/// In the runtime's one arena.
ByteRange bytes_of(const Program& program, const Placement& at) {
    const int64_t begin = program.region_offsets[at.region] + at.offset;
    return {begin, begin + at.size_bytes()};
}

/// The tensors that must be intact after the last operator, other than the model's outputs.
/// `no_tensor` stands for the state of the models that share the arena.
std::map<TensorId, ByteRange> lasting_tensors(const Graph& graph, const Workload& workload,
                                              const Program& program) {
    std::map<TensorId, ByteRange> lasting;
    for (const BufferId id : workload.buffers.ids()) {
        const Buffer& buffer = workload.buffers[id];
        const Placement& at = program.buffers[id];
        if (buffer.tensor && at.rows > 0 &&
            (buffer.role == BufferRole::State ||
             (buffer.role == BufferRole::Input && program.keeps_inputs))) {
            lasting[*buffer.tensor] = bytes_of(program, at);
        }
    }
    if (const int region = program.shared_region; region != 0) {
        const int64_t begin = program.region_offsets[region];
        lasting[no_tensor] = {begin, begin + program.region_bytes[region]};
    }
    for (const TensorId id : graph.outputs) {
        lasting.erase(id);
    }
    return lasting;
}

bool needs_closing_call(const Graph& graph, const Workload& workload, const Program& program) {
    std::map<TensorId, ByteRange> dead = lasting_tensors(graph, workload, program);
    for (auto step = program.steps.rbegin();
         step != program.steps.rend() && step->kind == StepKind::Cpu; ++step) {
        const Operator& op = graph.operators[workload.tasks[step->task].source];
        for (const TensorId id : op.inputs) {
            if (id != no_tensor) {
                dead.erase(id);
            }
        }
        if (op.borrows_memory && !dead.empty()) {
            return true;
        }
    }
    return false;
}

/// The end of what the NPU touches in the arena, and of the lasting tensors.
int64_t scratch_bytes(const Graph& graph, const Workload& workload, const Program& program) {
    int64_t end = alignment;
    for (const auto& [id, bytes] : lasting_tensors(graph, workload, program)) {
        const int64_t past = bytes.end - program.region_offsets[0];
        end = past <= program.arena_bytes ? std::max(end, past) : end;
    }
    for (const Task& task : workload.tasks) {
        for (const auto* views : {&task.inputs, &task.outputs}) {
            for (const View& view : *views) {
                const Placement& at = program.buffers[view.buffer];
                if (task.on_npu() && at.memory == Memory::Arena && at.region == 0) {
                    end = std::max(end, at.offset + at.size_bytes());
                }
            }
        }
    }
    for (const StagedCopy& copy : program.copies) {
        if (copy.address.memory == Memory::Arena && copy.address.region == 0) {
            const size_t size = program.constants[copy.address.constant].packed.bytes.size();
            end = std::max(end, copy.address.offset + static_cast<int64_t>(size));
        }
    }
    return round_up(end, alignment);
}

class ModelBuilder {
public:
    ModelBuilder(const Graph& graph, const Workload& workload, const Program& program)
        : source_(graph), workload_(workload), program_(program), holder_(workload.buffers.size()),
          last_write_(workload.buffers.size()), last_touch_(workload.buffers.size()) {
        binary_.model = graph;
        binary_.model.operators.clear();
        for (Tensor& tensor : binary_.model.tensors) {
            tensor.arena_offset.reset();
        }
        for (const BufferId id : workload.buffers.ids()) {
            if (const Buffer& buffer = workload.buffers[id];
                buffer.tensor && program.buffers[id].rows > 0) {
                binary_.model.tensors[*buffer.tensor].arena_offset =
                    bytes_of(program, program.buffers[id]).begin;
                if (buffer.role == BufferRole::Input || buffer.role == BufferRole::State) {
                    holder_[id] = buffer.tensor;
                }
            }
        }
        for (const Step& step : program.steps) {
            for_touches(step, [&](BufferId id, bool writes) {
                last_touch_[id] = &step;
                last_write_[id] = writes ? &step : last_write_[id];
            });
        }
        const Bytes constants = constant_bytes(program, 0);
        const int64_t start = program.region_offsets[0];
        call_ = {
            {}, constants, scratch_bytes(graph, workload, program), program.cache_bytes, start};
        shared_[0] = add_bytes("constants", static_cast<int64_t>(constants.size()), {}, constants);
        shared_[1] = add_bytes("scratch", call_.arena_bytes.value_or(0), start);
        // Where it is unused it is tiny: a driver that has fast memory refuses a larger tensor.
        shared_[2] = add_bytes("fast", std::max<int64_t>(program.cache_bytes, alignment), start);
        add_regions();
    }

    Binary run(const std::vector<Bytes>& payloads) {
        const std::vector<std::span<const Step>> runs = npu_runs(source_, workload_, program_);
        size_t call = 0;
        for (const Step& step : program_.steps) {
            if (step.kind == StepKind::Cpu) {
                const Task& task = workload_.tasks[step.task];
                binary_.model.operators.add(source_.operators[task.source]);
                for (const View& view : task.outputs) {
                    holder_[view.buffer] = workload_.buffers[view.buffer].tensor;
                }
            } else if (call < runs.size() && &step == runs[call].data()) {
                add_call(runs[call], payloads[call]);
                ++call;
            }
        }
        if (call < runs.size()) {
            add_closing_call(payloads[call]);
        }
        return std::move(binary_);
    }

private:
    template <class Visit> void for_touches(const Step& step, Visit visit) const {
        const Task& task = workload_.tasks[step.task];
        for (const auto* views : {&task.inputs, &task.outputs}) {
            for (const View& view : *views) {
                if (step.kind != StepKind::Transfer) {
                    visit(view.buffer, views == &task.outputs);
                }
            }
        }
    }

    TensorId add_bytes(std::string name, int64_t size, std::optional<int64_t> offset,
                       Bytes data = {}) {
        return binary_.model.tensors.add({.name = std::move(name),
                                          .type = DataType::UInt8,
                                          .shape = {static_cast<int>(size)},
                                          .data = std::move(data),
                                          .arena_offset = offset});
    }

    /// The scratch tensor holds the place of a region that is not used.
    void add_regions() {
        for (int region = 1; region < std::ssize(call_.regions); ++region) {
            const int64_t size = program_.region_bytes[region];
            if (size == 0) {
                continue;
            }
            const std::string name = "base address " + std::to_string(shared_.size() - 1 + region);
            CallRegion& at = call_.regions[region] = {program_.region_offsets[region], size};
            regions_.resize(region, shared_[1]);
            if (std::ranges::count(program_.constants, region, &StoredConstant::region) > 0) {
                at.constants = constant_bytes(program_, region);
                regions_.back() = add_bytes(name, size, {}, at.constants);
            } else {
                regions_.back() = add_bytes(name, size, at.arena_offset);
            }
        }
    }

    Operator npu_operator(const Bytes& payload, TensorId scratch, TensorId fast) {
        return {.kind = OperatorKind::Custom,
                .type = "ethos-u",
                .inputs = {add_bytes("commands", static_cast<int64_t>(payload.size()), {}, payload),
                           shared_[0], scratch, fast},
                .custom_options = Bytes({1, 4, 1})}; // A FlexBuffer that holds the integer 1.
    }

    /// Its own scratch tensors span only what it protects, so the rest can still be borrowed.
    void add_closing_call(const Bytes& payload) {
        const std::map<TensorId, ByteRange> lasting = lasting_tensors(source_, workload_, program_);
        ByteRange span{INT64_MAX, 0};
        for (const auto& [id, bytes] : lasting) {
            span = {std::min(span.begin, bytes.begin),
                    std::max(span.end, round_up(bytes.end, alignment))};
        }
        const TensorId scratch = add_bytes("lasting", span.size(), span.begin);
        Operator op = npu_operator(payload, scratch, add_bytes("fast", alignment, span.begin));
        for (const auto& [id, bytes] : lasting) {
            if (id != no_tensor) {
                op.inputs.push_back(id);
            }
        }
        binary_.calls.push_back({payload, call_.constants, span.size(), 0, span.begin,
                                 binary_.model.operators.add(std::move(op))});
    }

    void add_call(std::span<const Step> steps, const Bytes& payload) {
        Operator op = npu_operator(payload, shared_[1], shared_[2]);
        op.inputs.insert(op.inputs.end(), regions_.begin(), regions_.end());
        std::set<BufferId> touched;
        std::set<BufferId> written;
        for (const Step& step : steps) {
            for_touches(step, [&](BufferId id, bool writes) {
                touched.insert(id);
                if (writes) {
                    written.insert(id);
                }
            });
        }
        for (const BufferId id : touched) {
            if (const std::optional<TensorId> holder = holder_[id]) {
                op.inputs.push_back(*holder);
            }
        }
        for (const BufferId id : written) {
            const Buffer& buffer = workload_.buffers[id];
            const Placement& at = program_.buffers[id];
            const bool complete = last_write_[id] <= &steps.back();
            if (buffer.tensor && buffer.role == BufferRole::State) {
                continue; // It is an input. LiteRT takes one that is also an output for a cycle.
            }
            if (buffer.tensor && complete) {
                holder_[id] = buffer.tensor;
            } else if (last_touch_[id] > &steps.back()) {
                holder_[id] = add_bytes("carried", at.size_bytes(), bytes_of(program_, at).begin);
            } else {
                continue;
            }
            op.outputs.push_back(holder_[id].value_or(no_tensor));
        }
        call_.payload = payload;
        call_.npu_operator = binary_.model.operators.add(std::move(op));
        binary_.calls.push_back(call_);
    }

    const Graph& source_;
    const Workload& workload_;
    const Program& program_;
    Binary binary_;
    Call call_;
    std::array<TensorId, 3> shared_{}; ///< Constants, scratch and fast scratch.
    std::vector<TensorId> regions_;    ///< Up to the last that is used.
    /// The tensor that stands for the buffer's bytes so far.
    IdVector<BufferId, std::optional<TensorId>> holder_;
    IdVector<BufferId, const Step*> last_write_, last_touch_;
};

} // namespace

std::vector<std::span<const Step>> npu_runs(const Graph& graph, const Workload& workload,
                                            const Program& program) {
    const auto on_cpu = [](const Step& step) { return step.kind == StepKind::Cpu; };
    std::vector<std::span<const Step>> runs;
    const auto end = program.steps.end();
    for (auto at = std::find_if_not(program.steps.begin(), end, on_cpu); at != end;) {
        const auto run_end = std::find_if(at, end, on_cpu);
        runs.emplace_back(at, run_end);
        at = std::find_if_not(run_end, end, on_cpu);
    }
    if (needs_closing_call(graph, workload, program)) {
        runs.emplace_back();
    }
    return runs;
}

void hide_lstms_from_delegate(Graph& model) {
    constexpr size_t cell_state = 19, axes = 5;
    for (const Operator& op : model.operators) {
        if (op.kind == OperatorKind::Lstm && op.inputs.size() > cell_state &&
            op.inputs[cell_state] != no_tensor &&
            std::ranges::count(model.outputs, op.inputs[cell_state]) == 0) {
            if (Tensor& state = model.tensors[op.inputs[cell_state]];
                state.variable && state.type == DataType::Int16 && state.shape.size() < axes) {
                state.shape.resize(axes, 1);
            }
        }
    }
}

Binary build_model(const Graph& graph, const Workload& workload, const Program& program,
                   const std::vector<Bytes>& payloads) {
    return ModelBuilder(graph, workload, program).run(payloads);
}

} // namespace carina::ethos_u
