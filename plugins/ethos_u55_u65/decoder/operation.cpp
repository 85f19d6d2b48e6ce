#include "ethos_u55_u65/decoder/operation.hpp"

namespace carina::ethos_u::decoded {

std::string_view operation_name(TaskKind kind) {
    switch (kind) {
    case TaskKind::Convolution: return "CONV";
    case TaskKind::Depthwise: return "DEPTHWISE";
    case TaskKind::MaxPool: return "POOL MAX";
    case TaskKind::AveragePool: return "POOL AVERAGE";
    case TaskKind::ReduceSum: return "POOL REDUCE_SUM";
    case TaskKind::Multiply: return "ELEMENTWISE MUL";
    case TaskKind::Add: return "ELEMENTWISE ADD";
    case TaskKind::Subtract: return "ELEMENTWISE SUB";
    case TaskKind::Minimum: return "ELEMENTWISE MIN";
    case TaskKind::Maximum: return "ELEMENTWISE MAX";
    case TaskKind::ShiftRight: return "ELEMENTWISE SHR";
    case TaskKind::ShiftLeft: return "ELEMENTWISE SHL";
    case TaskKind::LeakyRelu: return "ELEMENTWISE LRELU";
    case TaskKind::Abs: return "ELEMENTWISE ABS";
    case TaskKind::CountLeadingZeros: return "ELEMENTWISE CLZ";
    case TaskKind::Other:
    case TaskKind::Cpu: break;
    }
    return "CPU";
}

} // namespace carina::ethos_u::decoded
