#include "ethos_u85/checker/handovers.hpp"

namespace carina::ethos_u85::decoded {
namespace {

constexpr int chaining_buffers = 3, max_chain_inputs = 3;

int inputs_in_memory(const KernelOperation& kernel) {
    return (kernel.ifm.in_memory() ? 1 : 0) + (kernel.ifm2.in_memory() ? 1 : 0);
}

} // namespace

void Handovers::issue(const Operation& operation) {
    if (const auto* kernel = std::get_if<KernelOperation>(&operation.what)) {
        issue(*kernel);
        return;
    }
    const auto* wait = std::get_if<WaitOperation>(&operation.what);
    if (in_chain() && (wait == nullptr || !wait->for_dma)) {
        findings_.add(Rule::Chain, "only a DMA_WAIT may stand between the operations of a chain");
    }
}

void Handovers::issue(const KernelOperation& kernel) {
    KernelRules rules(kernel, findings_);
    if (in_chain()) {
        continue_chain(kernel);
    } else {
        rules.require(!kernel.ifm.is_chained() && !kernel.ifm2.is_chained(), Rule::Chain,
                      "it reads a chaining buffer that nothing has filled");
    }
    take_accumulators(kernel);
    if (!kernel.ofm.is_chained()) {
        chain_.clear();
        return;
    }
    rules.require(
        kernel.ofm.region < chaining_buffers && kernel.ofm.element_bytes <= 4 &&
            kernel.opcode.command != Command::Resize && !kernel.opcode.is(code::Pool::None),
        Rule::Chain, "it cannot write these values to chaining buffer {}", kernel.ofm.region);
    rules.require(std::ssize(chain_) + 1 < max_chain_operations, Rule::Chain,
                  "a chain has at most {} operations", max_chain_operations);
    chain_.resize(std::min<size_t>(chain_.size(), max_chain_operations));
    chain_.push_back(kernel);
}

void Handovers::continue_chain(const KernelOperation& kernel) {
    KernelRules rules(kernel, findings_);
    const KernelOperation& last = chain_.back();
    const Operand &given = last.ofm, &taken = kernel.ifm.is_chained() ? kernel.ifm : kernel.ifm2;
    rules.require(
        kernel.opcode.is_elementwise() && kernel.ifm.is_chained() != kernel.ifm2.is_chained() &&
            taken.region == given.region,
        Rule::Chain,
        "only an elementwise operation that reads chaining buffer {} once can follow in this chain",
        given.region);
    rules.require(kernel.size == last.size && taken.elements() == last.size.elements() &&
                      taken.element_bytes == given.element_bytes,
                  Rule::Chain, "it must take the chained values with their size and width");
    rules.require(kernel.block == last.block && kernel.micro_block == last.micro_block &&
                      kernel.accumulator_bits == last.accumulator_bits &&
                      kernel.block_dependency == last.block_dependency,
                  Rule::Chain, "a chain has one block, ACC_FORMAT and BLOCKDEP");
    rules.require(kernel.keeps_order(), Rule::UnknownBehaviour,
                  "a chain is not known to transpose");
    int inputs = inputs_in_memory(kernel);
    const Footprint output = bytes_of(kernel.ofm);
    for (const KernelOperation& member : chain_) {
        inputs += inputs_in_memory(member);
        rules.require(!kernel.ofm.is_chained() || kernel.ofm.region != member.ofm.region,
                      Rule::Chain, "chaining buffer {} is in use", member.ofm.region);
        if (kernel.size == member.size) {
            check_overlap(kernel, output, member, KernelBytes(member), findings_);
        }
    }
    rules.require(inputs <= max_chain_inputs, Rule::Chain,
                  "a chain has at most {} inputs from memory", max_chain_inputs);
}

void Handovers::take_accumulators(const KernelOperation& kernel) {
    KernelRules rules(kernel, findings_);
    const bool takes = kernel.start == code::Start::Kept && kernel.opcode.has_window();
    rules.require(takes == keeper_.has_value(), Rule::KeptAccumulators,
                  "it must start from kept accumulators just if the kernel before has kept them");
    rules.require(!(takes || kernel.keeps_accumulators) || blocks_of(kernel).count() == 1,
                  Rule::KeptAccumulators, "accumulators are kept for one block only");
    if (takes && keeper_) {
        const auto rounded = [](Shape4 block) {
            return Shape4{1, block.h, block.w, round_up(block.c, brick_depth)};
        };
        rules.require(kernel.size == keeper_->size &&
                          rounded(kernel.block) == rounded(keeper_->block) &&
                          kernel.micro_block == keeper_->micro_block &&
                          kernel.accumulator_bits == keeper_->accumulator_bits,
                      Rule::KeptAccumulators,
                      "its size, block or accumulators differ from those that were kept");
    }
    keeper_.reset();
    if (kernel.keeps_accumulators) {
        keeper_ = kernel;
    }
}

void Handovers::finish() {
    if (in_chain()) {
        findings_.add(Rule::Chain, "the stream ends inside a chain");
    }
    if (keeper_) {
        findings_.add(Rule::KeptAccumulators, "the stream ends with accumulators kept");
    }
}

} // namespace carina::ethos_u85::decoded
