#include "operands.hpp"

#include <algorithm>

namespace carina {

using std::to_string;

std::string to_text(const Shape& shape) {
    std::string text = "[";
    for (const int size : shape) {
        text += (text.size() > 1 ? ", " : "") + to_string(size);
    }
    return text + "]";
}

const Tensor& Operands::input(size_t i) const {
    if (!has(i)) {
        throw Error("input " + to_string(i) + " is missing");
    }
    return graph_.tensors[op_.inputs[i]];
}

Sizes Operands::shape(size_t i) const {
    return {input(i).shape.begin(), input(i).shape.end()};
}

Sizes Operands::shape(size_t i, size_t min_rank, size_t max_rank) const {
    Sizes sizes = shape(i);
    if (sizes.size() < min_rank || sizes.size() > max_rank) {
        throw Error("input " + to_string(i) + " has the shape " + to_text(input(i).shape) +
                    "; expected " + to_string(min_rank) +
                    (max_rank > min_rank ? " to " + to_string(max_rank) : "") + " axes");
    }
    return sizes;
}

void Operands::expect_shape(size_t i, const Sizes& expected) const {
    if (shape(i) != expected) {
        throw Error("input " + to_string(i) + " has the shape " + to_text(input(i).shape) +
                    "; expected " + to_text(narrowed(expected)));
    }
}

void Operands::expect_elements(size_t i, int64_t expected) const {
    if (input(i).elements() != expected) {
        throw Error("input " + to_string(i) + " has " + to_string(input(i).elements()) +
                    " elements; expected " + to_string(expected));
    }
}

std::optional<Sizes> Operands::values(size_t i) const {
    const Tensor& tensor = input(i);
    if (tensor.opaque || (!tensor.constant() && tensor.elements() != 0)) {
        return std::nullopt;
    }
    Sizes integers = tensor.integers();
    for (int64_t& value : integers) { // So that sums and products of two cannot overflow.
        value = std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
    }
    return integers;
}

std::optional<Sizes> Operands::values(size_t i, size_t count) const {
    expect_elements(i, static_cast<int64_t>(count));
    return values(i);
}

size_t checked_axis(int64_t axis, size_t rank) {
    const auto axes = static_cast<int64_t>(rank);
    if (axis < -axes || axis >= axes) {
        throw Error("axis " + to_string(axis) + " is out of range for " + to_string(rank) +
                    " axes");
    }
    return axis < 0 ? axis + axes : axis;
}

int64_t checked(const char* what, int64_t value, int64_t least, int64_t most) {
    if (value < least || value > most) {
        throw Error(std::string(what) + " is " + to_string(value) + "; expected " +
                    to_string(least) + (most > least ? " to " + to_string(most) : ""));
    }
    return value;
}

Shape narrowed(const Sizes& sizes) {
    Shape shape;
    int64_t elements = 1;
    for (const int64_t size : sizes) {
        shape.push_back(static_cast<int>(checked("a dimension of the result", size, 0)));
        elements = checked("the size of the result", elements * std::max<int64_t>(size, 1), 1);
    }
    return shape;
}

Sizes broadcast(Sizes a, Sizes b) {
    if (a.size() < b.size()) {
        std::swap(a, b);
    }
    Sizes result = a;
    for (size_t i = 0; i < b.size(); ++i) {
        int64_t& size = result[a.size() - b.size() + i];
        if (size != b[i] && size != 1 && b[i] != 1) {
            throw Error("the shapes " + to_text(narrowed(a)) + " and " + to_text(narrowed(b)) +
                        " cannot be broadcast together");
        }
        size = size == 1 ? b[i] : size;
    }
    return result;
}

} // namespace carina
