// A chain is a kernel and up to three elementwise operations that take its results on the chip. The
// values between them need no buffer, no traffic and no job of their own. As one task, a chain is
// striped and sliced like any other.
//
// For example, a convolution, the ADD of a residual and a MUL by a gate become one task with three
// inputs and three stages.
#include "ethos_u/lowering/sketch/proven.hpp"
#include "ethos_u/lowering/tuning/tuning.hpp"
#include "ethos_u85/lowering/lowering.hpp"

namespace carina::ethos_u85 {
namespace {

constexpr size_t max_inputs = 3;

/// An operand of an elementwise task whose output has the shape `from`, as if that had the shape
/// `to`.
std::optional<View> view_as(const View& view, Shape4 from, Shape4 to) {
    if (from == to) {
        return view;
    }
    Strided value = strided_of(view);
    const std::array sizes{from.n, from.h, from.w, from.c};
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
        value.axes[axis] =
            value.axes[axis].size == sizes[axis] ? value.axes[axis] : Axis{sizes[axis], 0};
    }
    std::optional<Strided> result = reshaped(value, {to.n, to.h, to.w, to.c});
    if (!result) {
        return std::nullopt;
    }
    for (Axis& axis : result->axes) {
        axis = axis.stride == 0 ? Axis{1, size_of(view.type)} : axis;
    }
    return readable_view(*result, shape4_of(result->shape()));
}

class Chainer {
public:
    explicit Chainer(Sketch& sketch)
        : sketch_(sketch), tasks_(sketch.tasks), uses_(uses_of(sketch)) {}

    /// Of two producers, the later is tried first: the other's result has to wait in memory anyway.
    void join_to_producer(size_t index) {
        const SketchTask& task = tasks_[index];
        if (!is_elementwise(task.kind)) {
            return;
        }
        std::vector<std::pair<size_t, size_t>> producers;
        for (size_t input = 0; input < task.inputs.size(); ++input) {
            if (const std::optional<size_t> producer = only_producer(index, input)) {
                producers.emplace_back(*producer, input);
            }
        }
        std::ranges::sort(producers, std::greater{});
        for (const auto& [producer, input] : producers) {
            if (std::optional<SketchTask> chain = joined(producer, index, input);
                chain && !(may_cost_memory(producer, *chain) && sketch_.lean())) {
                tasks_[producer].removed = true;
                for (const View& view : tasks_[producer].inputs) {
                    std::ranges::replace(uses_[view.buffer].readers, producer, index);
                }
                tasks_[index] = std::move(*chain);
                return;
            }
        }
    }

private:
    /// The task that makes exactly this input, in its order, and for nothing else.
    [[nodiscard]] std::optional<size_t> only_producer(size_t index, size_t input) const {
        const SketchTask& task = tasks_[index];
        const View& view = task.inputs[input];
        const Uses& uses = uses_[view.buffer];
        if (!is_private(sketch_.buffers[view.buffer]) || uses.writers.size() != 1 ||
            uses.readers.size() != 1 || view.shape != task.output().shape ||
            std::ranges::count(task.inputs, view.buffer, &View::buffer) != 1) {
            return std::nullopt;
        }
        const SketchTask& producer = tasks_[uses.writers[0]];
        const bool may_start = producer.on_npu() && (producer.kind != TaskKind::Other ||
                                                     detail_of(producer.arithmetic).opcode ==
                                                         Opcode(code::Conv::Ifm2Weights));
        return may_start && merged(strided_of(producer.output())) == merged(strided_of(view)) &&
                       !crosses_state(uses.writers[0], index)
                   ? std::optional(uses.writers[0])
                   : std::nullopt;
    }

    /// The producer will run in its reader's place, by when a state that it reads may have changed.
    [[nodiscard]] bool crosses_state(size_t producer, size_t reader) const {
        return std::ranges::any_of(tasks_[producer].inputs, [&](const View& view) {
            return sketch_.buffers[view.buffer].role == BufferRole::State &&
                   std::ranges::any_of(uses_[view.buffer].writers, [&](size_t writer) {
                       return writer > producer && writer <= reader;
                   });
        });
    }

    /// Whether a task shares working values with another of its operator, other than `partner`.
    [[nodiscard]] bool has_siblings(size_t index, size_t partner) const {
        const SketchTask& task = tasks_[index];
        const auto any_is_sibling = [&](const std::vector<size_t>& others) {
            return std::ranges::any_of(others, [&](size_t other) {
                return other != index && other != partner && tasks_[other].source == task.source;
            });
        };
        return any_is_sibling(uses_[task.output().buffer].readers) ||
               std::ranges::any_of(task.inputs, [&](const View& view) {
                   return any_is_sibling(uses_[view.buffer].writers);
               });
    }

    /// Whether the chain may need more SRAM than its parts. The producer's inputs now live until
    /// the reader runs, and after a window the result cannot overwrite the other operand.
    [[nodiscard]] bool may_cost_memory(size_t first, const SketchTask& chain) const {
        const SketchTask& producer = tasks_[first];
        const auto bytes_of = [&](const View& view) {
            const Buffer& buffer = sketch_.buffers[view.buffer];
            return buffer.role == BufferRole::Constant ? 0 : buffer.size_bytes();
        };
        int64_t held = 0;
        for (const View& view : producer.inputs) {
            held += bytes_of(view);
        }
        const int64_t result = bytes_of(producer.output());
        if (chain.inputs.size() == producer.inputs.size()) {
            return false;
        }
        return is_elementwise(producer.kind) ? held > result
                                             : bytes_of(chain.inputs.back()) >= result;
    }

    /// A step has one table, and one constant among its operands.
    [[nodiscard]] bool fits(const SketchTask& chain, const SketchTask& reader) const {
        std::optional<BufferId> constant;
        for (const View& view : chain.inputs) {
            if (sketch_.buffers[view.buffer].role == BufferRole::Constant &&
                std::exchange(constant, view.buffer).value_or(view.buffer) != view.buffer) {
                return false;
            }
        }
        return chain.inputs.size() <= max_inputs &&
               detail_of(chain.arithmetic).stages.size() < max_chain_operations &&
               (chain.arithmetic.table.empty() || reader.arithmetic.table.empty());
    }

    [[nodiscard]] std::optional<SketchTask> joined(size_t first, size_t second,
                                                   size_t chained) const {
        const SketchTask &producer = tasks_[first], &reader = tasks_[second];
        const Shape4 from = reader.output().shape, to = producer.output().shape;
        const std::optional<View> output = view_as(reader.output(), from, to);
        // `verify` tells a layer's results from its working values by the operator that a task
        // counts for, so the chain must stay with any other tasks of its two operators, and with
        // one that widens the values.
        const bool follows_reader = has_siblings(second, first) ||
                                    size_of(reader.output().type) > size_of(producer.output().type);
        if (!output ||
            (follows_reader && producer.source != reader.source && has_siblings(first, second)) ||
            cycles_of(*sketch_.dialect, reader, to, to) >
                cycles_of(*sketch_.dialect, reader) + job_cycles) {
            return std::nullopt;
        }
        SketchTask chain = producer;
        chain.source = follows_reader ? reader.source : producer.source;
        chain.output() = *output;
        Stage stage = detail_of(reader.arithmetic).stages.front();
        for (Operand& operand : stage.operands) {
            if (operand.from == Operand::From::Input &&
                static_cast<size_t>(operand.value) == chained) {
                operand.from = Operand::From::Chain;
            } else if (operand.from == Operand::From::Input) {
                const std::optional<View> view = view_as(reader.inputs[operand.value], from, to);
                if (!view || !may_read(sketch_, *view)) {
                    return std::nullopt;
                }
                operand.value = static_cast<int>(chain.inputs.size());
                chain.inputs.push_back(*view);
            }
        }
        if (!fits(chain, reader)) {
            return std::nullopt;
        }
        auto detail = std::make_shared<Detail>(detail_of(producer.arithmetic));
        detail->stages.push_back(stage);
        chain.arithmetic.extension = std::move(detail);
        chain.arithmetic.table =
            reader.arithmetic.table.empty() ? chain.arithmetic.table : reader.arithmetic.table;
        return chain;
    }

    Sketch& sketch_;
    std::vector<SketchTask>& tasks_;
    IdVector<BufferId, Uses> uses_;
};

} // namespace

void form_chains(Sketch& sketch) {
    Chainer chainer(sketch);
    for (size_t index = 0; index < sketch.tasks.size(); ++index) {
        chainer.join_to_producer(index);
    }
    erase_removed(sketch);
}

} // namespace carina::ethos_u85
