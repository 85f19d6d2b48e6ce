#include "ethos_u/lowering/numbers/real_functions.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace carina::ethos_u {
namespace {

using Kind = OperatorKind;

float gelu(float x, bool approximate) {
    constexpr auto inverse_root_2 = static_cast<float>(std::numbers::sqrt2 / 2);
    constexpr auto gain = static_cast<float>(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return 0.5F * x *
           (approximate ? 1 + std::tanh(gain * (x + 0.044715F * x * x * x))
                        : std::erfc(-x * inverse_root_2));
}

float plain_result(const Operator& op, float a, float b) {
    switch (op.kind) {
    case Kind::Add: return a + b;
    case Kind::Subtract: return a - b;
    case Kind::Multiply: return a * b;
    case Kind::Divide: return a / b;
    case Kind::FloorDivide: return static_cast<float>(std::floor(double{a} / b));
    case Kind::Minimum: return std::min(a, b);
    case Kind::Maximum: return std::max(a, b);
    case Kind::SquaredDifference: return (a - b) * (a - b);
    case Kind::Power: return std::pow(a, b);
    case Kind::Prelu: return a >= 0 ? a : a * b;
    case Kind::Abs: return std::abs(a);
    case Kind::Negate: return -a;
    case Kind::Square: return a * a;
    case Kind::Sqrt: return std::sqrt(a);
    case Kind::Rsqrt: return 1 / std::sqrt(a);
    case Kind::Exp: return std::exp(a);
    case Kind::Log: return std::log(a);
    case Kind::Sin: return std::sin(a);
    case Kind::Cos: return std::cos(a);
    case Kind::Floor: return std::floor(a);
    case Kind::Ceil: return std::ceil(a);
    case Kind::Round: return std::nearbyint(a);
    case Kind::Sign: return a > 0 ? 1.0F : a < 0 ? -1.0F : 0.0F;
    case Kind::Relu: return std::max(a, 0.0F);
    case Kind::Relu6: return std::clamp(a, 0.0F, 6.0F);
    case Kind::ReluMinus1To1: return std::clamp(a, -1.0F, 1.0F);
    case Kind::Relu0To1: return std::clamp(a, 0.0F, 1.0F);
    case Kind::LeakyRelu: return a > 0 ? a : a * op.attributes.alpha;
    case Kind::Elu: return a < 0 ? std::expm1(a) : a;
    case Kind::Gelu: return gelu(a, op.attributes.approximate);
    case Kind::HardSwish: return a * std::clamp(a + 3, 0.0F, 6.0F) / 6;
    case Kind::Logistic: return 1 / (1 + std::exp(-a));
    default: return std::tanh(a);
    }
}

} // namespace

std::vector<OperatorKind> real_kinds() {
    std::vector<Kind> kinds{
        Kind::Add,     Kind::Subtract, Kind::Multiply,          Kind::Divide, Kind::FloorDivide,
        Kind::Minimum, Kind::Maximum,  Kind::SquaredDifference, Kind::Power,  Kind::Prelu};
    for (size_t unary = index_of(Kind::Abs); unary <= index_of(Kind::Tanh); ++unary) {
        kinds.push_back(static_cast<Kind>(unary));
    }
    return kinds;
}

float real_result(const Operator& op, float a, float b) {
    const float result = plain_result(op, a, b);
    switch (op.attributes.activation) {
    case Activation::Relu: return std::max(result, 0.0F);
    case Activation::Relu6: return std::clamp(result, 0.0F, 6.0F);
    case Activation::ReluMinus1To1: return std::clamp(result, -1.0F, 1.0F);
    default: return result;
    }
}

} // namespace carina::ethos_u
