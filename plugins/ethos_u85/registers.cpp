#include "ethos_u85/registers.hpp"

#include <algorithm>

namespace carina::ethos_u85 {

std::string_view name_of(Opcode opcode) {
    using code::Elementwise, code::Pool;
    using Named = std::pair<Opcode, std::string_view>;
    // clang-format off
    static constexpr Named names[] = {
        {code::Conv::WeightStream, "CONV"}, {code::Conv::Ifm2Weights, "MATMUL"},
        {depthwise_opcode, "DEPTHWISE"},
        {Pool::Max, "POOL MAX"}, {Pool::Average, "POOL AVERAGE"},
        {Pool::ReduceSum, "POOL REDUCE_SUM"}, {Pool::Sum, "POOL SUM"}, {Pool::None, "POOL NONE"},
        {Pool::Min, "POOL MIN"}, {Pool::ArgMaxX, "POOL ARGMAX_X"}, {Pool::ArgMaxY, "POOL ARGMAX_Y"},
        {code::Resize::Bilinear, "RESIZE BILINEAR"}, {code::Resize::Nearest, "RESIZE NEAREST"},
        {Elementwise::Mul, "ELEMENTWISE MUL"}, {Elementwise::Add, "ELEMENTWISE ADD"},
        {Elementwise::Sub, "ELEMENTWISE SUB"}, {Elementwise::Min, "ELEMENTWISE MIN"},
        {Elementwise::Max, "ELEMENTWISE MAX"}, {Elementwise::LeakyRelu, "ELEMENTWISE LRELU"},
        {Elementwise::Abs, "ELEMENTWISE ABS"}, {Elementwise::Clz, "ELEMENTWISE CLZ"},
        {Elementwise::Shr, "ELEMENTWISE SHR"}, {Elementwise::Shl, "ELEMENTWISE SHL"},
        {Elementwise::Lsr, "ELEMENTWISE LSR"}, {Elementwise::Div, "ELEMENTWISE DIV"},
        {Elementwise::Equal, "ELEMENTWISE CMP_EQ"}, {Elementwise::NotEqual, "ELEMENTWISE CMP_NE"},
        {Elementwise::GreaterEqual, "ELEMENTWISE CMP_GE"},
        {Elementwise::Greater, "ELEMENTWISE CMP_GT"},
        {Elementwise::And, "ELEMENTWISE AND"}, {Elementwise::Or, "ELEMENTWISE OR"},
        {Elementwise::Xor, "ELEMENTWISE XOR"}, {Elementwise::Not, "ELEMENTWISE NOT"},
        {Elementwise::AndNot, "ELEMENTWISE AND_NOT"}};
    // clang-format on
    const auto* found = std::ranges::find(names, opcode, &Named::first);
    return found == std::end(names) ? "" : found->second;
}

} // namespace carina::ethos_u85
