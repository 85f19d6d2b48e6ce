#include "ethos_u/lowering/recipes/movement.hpp"

#include "ethos_u/lowering/rules/constraints.hpp"

namespace carina::ethos_u {

Rule movement(std::string operators, std::vector<OperatorKind> kinds, std::string method,
              std::vector<Constraint> constraints, void (*lower)(Builder&, const Node&),
              size_t data) {
    constraints.insert(constraints.begin(),
                       same_type({data}, {DataType::Int8, DataType::UInt8, DataType::Int16,
                                          DataType::Int32, DataType::Int64}));
    return {.operators = std::move(operators),
            .kinds = std::move(kinds),
            .method = std::move(method),
            .constraints = std::move(constraints),
            .lower = lower,
            .only_moves = true};
}

Strided Unfolded::folded() const {
    Strided value{base.buffer, base.type, base.offset};
    for (const std::vector<Axis>& axes : factors) {
        value.axes.insert(value.axes.end(), axes.begin(), axes.end());
    }
    return value;
}

Unfolded unfolded(Builder& builder, TensorId tensor, const std::vector<int>& shape) {
    Strided value = builder.value(tensor);
    if (!factors_of(value, shape)) {
        value = builder.value(tensor, shape);
    }
    return {value, factors_of(value, shape).value()};
}

Strided cut_out(Builder& builder, TensorId tensor, const std::vector<int>& shape,
                const std::vector<Cut>& cuts) {
    Unfolded value = unfolded(builder, tensor, shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const Cut& cut = cuts[axis];
        std::vector<Axis>& factors = value.factors[axis];
        if (factors.empty()) {
            factors = {{cut.count, 0}};
        } else if (factors.size() == 1) {
            value.base.offset += cut.begin * factors[0].stride;
            factors[0] = {cut.count, factors[0].stride * cut.step};
        } else if (cut.count != shape[axis] || cut.step != 1) { // No stride spans several factors.
            builder.value(tensor, shape);
            return cut_out(builder, tensor, shape, cuts);
        }
    }
    return value.folded();
}

} // namespace carina::ethos_u
