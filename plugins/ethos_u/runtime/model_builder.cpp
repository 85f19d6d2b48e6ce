// The commands reach every tensor through the scratch tensor, which starts at arena offset 0. The
// operator still lists what it reads and leaves behind, since the runtime finds lifetimes that way.
#include <carina/ethos_u/model_builder.hpp>

#include <algorithm>
#include <set>

namespace carina::ethos_u {
namespace {

constexpr int alignment = 16;

Bytes constant_bytes(const Program& program) {
    // The runtime takes an empty constant for a tensor that it must allocate.
    std::vector<uint8_t> bytes(
        static_cast<size_t>(std::max<int64_t>(program.constant_bytes, alignment)));
    for (const StoredConstant& constant : program.constants) {
        const Bytes& packed = constant.packed.bytes;
        std::copy_n(packed.data(), packed.size(), bytes.data() + constant.offset);
    }
    return Bytes(std::move(bytes));
}

/// The end of what the NPU touches in the arena.
int64_t scratch_bytes(const Workload& workload, const Program& program) {
    int64_t end = alignment;
    for (const Task& task : workload.tasks) {
        for (const auto* views : {&task.inputs, &task.outputs}) {
            for (const View& view : *views) {
                const Placement& at = program.buffers[view.buffer];
                if (task.on_npu() && at.memory == Memory::Arena) {
                    end = std::max(end, at.offset + at.size_bytes());
                }
            }
        }
    }
    for (const StagedCopy& copy : program.copies) {
        if (copy.address.memory == Memory::Arena) {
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
                binary_.model.tensors[*buffer.tensor].arena_offset = program.buffers[id].offset;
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
        const Bytes constants = constant_bytes(program);
        call_ = {{}, constants, scratch_bytes(workload, program), program.cache_bytes};
        shared_[0] = add_bytes("constants", static_cast<int64_t>(constants.size()), {}, constants);
        shared_[1] = add_bytes("scratch", call_.arena_bytes.value_or(0), 0);
        // Where it is unused it is tiny: a driver that has fast memory refuses a larger tensor.
        shared_[2] = add_bytes("fast", std::max<int64_t>(program.cache_bytes, alignment), 0);
    }

    Binary run(const std::vector<Bytes>& payloads) {
        const std::vector<std::span<const Step>> runs = npu_runs(program_);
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

    void add_call(std::span<const Step> steps, const Bytes& payload) {
        Operator op{
            .kind = OperatorKind::Custom,
            .type = "ethos-u",
            .inputs = {add_bytes("commands", static_cast<int64_t>(payload.size()), {}, payload),
                       shared_[0], shared_[1], shared_[2]},
            .custom_options = Bytes({1, 4, 1})}; // A FlexBuffer that holds the integer 1.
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
            if (buffer.tensor && (complete || buffer.role == BufferRole::State)) {
                holder_[id] = buffer.tensor;
            } else if (last_touch_[id] > &steps.back()) {
                holder_[id] = add_bytes("carried", at.size_bytes(), at.offset);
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
    /// The tensor that stands for the buffer's bytes so far.
    IdVector<BufferId, std::optional<TensorId>> holder_;
    IdVector<BufferId, const Step*> last_write_, last_touch_;
};

} // namespace

std::vector<std::span<const Step>> npu_runs(const Program& program) {
    const auto on_cpu = [](const Step& step) { return step.kind == StepKind::Cpu; };
    std::vector<std::span<const Step>> runs;
    const auto end = program.steps.end();
    for (auto at = std::find_if_not(program.steps.begin(), end, on_cpu); at != end;) {
        const auto run_end = std::find_if(at, end, on_cpu);
        runs.emplace_back(at, run_end);
        at = std::find_if_not(run_end, end, on_cpu);
    }
    return runs;
}

Binary build_model(const Graph& graph, const Workload& workload, const Program& program,
                   const std::vector<Bytes>& payloads) {
    return ModelBuilder(graph, workload, program).run(payloads);
}

} // namespace carina::ethos_u
