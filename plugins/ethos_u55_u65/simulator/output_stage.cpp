#include "ethos_u55_u65/simulator/output_stage.hpp"

#include "ethos_u/instruments/curves.hpp"

namespace carina::ethos_u::decoded {

OutputStage::OutputStage(const KernelOperation& kernel, CallMemory& memory,
                         std::vector<int32_t>* observed)
    : kernel_(kernel), memory_(memory), observed_(observed), results_(kernel.ofm.depth),
      stored_(kernel.ofm.depth) {}

void OutputStage::clamp_results(int64_t zero_point, int64_t low, int64_t high) {
    std::ranges::transform(results_, stored_.begin(), [=](int64_t result) {
        return static_cast<int32_t>(std::min(std::max(result + zero_point, low), high));
    });
}

void OutputStage::look_up() {
    const FeatureMap& ofm = kernel_.ofm;
    const uint8_t* table = memory_.table(kernel_.table_slot);
    const bool wide = ofm.element_bytes == 4;
    const int lowest = wide ? INT8_MIN : static_cast<int>(ofm.lowest());
    clamp_results(ofm.zero_point, lowest, wide ? INT8_MAX : ofm.highest());
    for (int32_t& value : stored_) {
        value = wide                     ? entry_at<int32_t>(table, value - lowest)
                : ofm.element_bytes == 2 ? interpolate_table(table, value)
                : ofm.is_signed          ? entry_at<int8_t>(table, value - lowest)
                                         : entry_at<uint8_t>(table, value - lowest);
    }
}

void OutputStage::store(int y, int x) {
    const code::Activation activation = kernel_.activation;
    if (activation == code::Activation::Tanh || activation == code::Activation::Sigmoid) {
        std::ranges::transform(results_, results_.begin(),
                               activation == code::Activation::Tanh ? tanh_of : sigmoid_of);
    }
    if (kernel_.uses_table()) {
        look_up();
    } else if (kernel_.ofm.element_bytes == 4) {
        clamp_results(0, INT32_MIN, INT32_MAX);
    } else {
        clamp_results(kernel_.ofm.zero_point, kernel_.clamp_min, kernel_.clamp_max);
    }
    memory_.write(kernel_.ofm, y, x, stored_);
    if (observed_ != nullptr) {
        observed_->insert(observed_->end(), stored_.begin(), stored_.end());
    }
}

} // namespace carina::ethos_u::decoded
