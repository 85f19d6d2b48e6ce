// BATCH_MATMUL, MATMUL, and FULLY_CONNECTED with weights that are not constant.
//
// With one constant operand it is a convolution. Otherwise it is the chip's own product. A MAC
// array that takes weights only as a compressed stream is of no use here: the products are then
// made elementwise, several rows of the result at a time, and summed over the depth.
#include "ethos_u/lowering/numbers/scales.hpp"
#include "ethos_u/lowering/operators/rules.hpp"
#include "ethos_u/lowering/recipes/rescales.hpp"
#include "ethos_u/lowering/recipes/wide_sums.hpp"
#include "ethos_u/lowering/recipes/words.hpp"
#include "ethos_u/lowering/rules/constraints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace carina::ethos_u {
namespace {

constexpr int max_depth = 32768; // Sums of 17-bit products fit 32 bits.
constexpr int64_t max_pieces = 1 << 16;
constexpr int64_t most_streamed_rows = 320; ///< The scheduler cuts a task into no more stripes.

/// One operand as matrices [batches..., rows, depth]; the depth is what is summed over.
struct Matrices {
    Strided value;
    const Tensor* tensor = nullptr;
    int zero_point = 0;

    [[nodiscard]] int rows() const { return value.axes.end()[-2].size; }
    [[nodiscard]] int depth() const { return value.axes.back().size; }

    /// The matrix for an index into the result's batches, which this operand may broadcast over.
    [[nodiscard]] Strided at(int64_t batch, const std::vector<int>& batches) const {
        Strided matrix = value;
        matrix.axes.assign(value.axes.end() - 2, value.axes.end());
        auto axis = value.axes.rbegin() + 2;
        for (auto size = batches.rbegin(); axis != value.axes.rend(); ++size, ++axis) {
            matrix.offset += axis->size > 1 ? batch % *size * axis->stride : 0;
            batch /= *size;
        }
        return matrix;
    }
};

/// result[batch][i][j] is the sum over k of left[batch][i][k] * right[batch][j][k].
struct Product {
    Matrices left, right;
    std::vector<int> batches;
    Arithmetic output_stage; ///< Its `output_scale`, output zero point and clamp.

    [[nodiscard]] int batch_count() const {
        return static_cast<int>(shape4_of(batches).elements());
    }
};

/// Makes the depth adjacent in memory, with one copy of the whole operand if it is not.
void make_readable(Builder& builder, Matrices& matrices) {
    const Strided first = matrices.at(0, std::vector(matrices.value.axes.size(), 1));
    if (!readable_view(first, {1, 1, matrices.rows(), matrices.depth()})) {
        const Strided copy = builder.temporary_value(matrices.value.type, matrices.value.shape());
        emit_move(builder, matrices.value, copy);
        matrices.value = copy;
    }
}

View rows_of(const Strided& matrix) {
    return *readable_view(matrix, {1, 1, matrix.axes[0].size, matrix.axes[1].size});
}

/// The zero point with which every product of two 8-bit operands fits an int16.
int product_zero_point(const Matrices& a, const Matrices& b) {
    const Bounds xs = bounds_of(a.value.type), ys = bounds_of(b.value.type);
    int least = 0, most = 0;
    for (const int x : {xs.min - a.zero_point, xs.max - a.zero_point}) {
        for (const int y : {ys.min - b.zero_point, ys.max - b.zero_point}) {
            least = std::min(least, x * y);
            most = std::max(most, x * y);
        }
    }
    return std::clamp(0, INT16_MIN - least, INT16_MAX - most);
}

/// Rows of the result that are made at once. The products are kept in proportion to the operands
/// and the result, which are in memory anyway.
int rows_per_piece(Builder& builder, const Product& product) {
    const int64_t rows = product.left.rows(), columns = product.right.rows();
    const int64_t depth = product.left.depth();
    const int64_t matrix_bytes = rows * columns + (rows + columns) * depth;
    const bool lean = rows > 1 && builder.lean();
    // One piece can be streamed from end to end, with a row of products at a time.
    if (lean && builder.options().edition >= 3 && rows <= most_streamed_rows &&
        rows * columns * depth < 1 << 24) {
        return static_cast<int>(rows);
    }
    const int64_t products = lean ? matrix_bytes : matrix_bytes * 3;
    const int64_t most = std::clamp<int64_t>(products / (columns * depth), 1, rows);
    const int64_t pieces = divide_up(rows, most > 2 ? most / 2 * 2 : most);
    if (pieces * product.batch_count() > max_pieces) {
        refuse_size(fmt::format("the product needs {} pieces", pieces * product.batch_count()));
    }
    const int64_t even = divide_up(rows, pieces);
    return static_cast<int>(std::min(even > 1 ? round_up(even, 2) : even, rows));
}

/// Only the second operand can be broadcast, so the first is `matrix` stacked `copies` times.
View stacked(Builder& builder, const Strided& matrix, int copies) {
    if (copies == 1) {
        return rows_of(matrix);
    }
    Strided repeated = matrix;
    repeated.axes.insert(repeated.axes.begin(), {copies, 0});
    const View stack = builder.temporary(matrix.type, shape4_of(repeated.shape()));
    emit_copy(builder, repeated, strided_of(stack));
    return stack;
}

/// Each batch is a task, which can be striped, unless there are many and they are evenly spaced.
void multiply_on_chip(Builder& builder, const Product& product, const View& result) {
    constexpr int most_tasks = 16;
    Arithmetic arithmetic = result.type == DataType::Int32 ? Arithmetic() : product.output_stage;
    arithmetic.input_zero_point = product.left.zero_point;
    arithmetic.second_zero_point = product.right.zero_point;
    arithmetic.wide_accumulator = product.left.value.type == DataType::Int16;
    const int count = product.batch_count();
    const auto views_of = [&](int batch) {
        return std::array{rows_of(product.left.at(batch, product.batches)),
                          rows_of(product.right.at(batch, product.batches)),
                          dense_as(sub_view(result, {batch, 0, 0, 0}, {}),
                                   {1, 1, result.shape.h, result.shape.w})};
    };
    for (int first = 0, end = 1; first < count; first = end++) {
        std::array<View, 3> views = views_of(first);
        const auto continues = [&](const View& view, const View& next) {
            return end == first + 1 ? next.offset >= view.offset
                                    : next.offset == view.offset + (end - first) * view.stride_n;
        };
        for (; count > most_tasks && end < count &&
               std::ranges::equal(views, views_of(end), continues);
             ++end) {
            for (size_t i = 0; i < views.size(); ++i) {
                views[i].stride_n = (views_of(end)[i].offset - views[i].offset) / (end - first);
                views[i].shape.n = views[i].stride_n == 0 ? 1 : end + 1 - first;
            }
        }
        builder.dialect().emit_product(builder, views[0], views[1], views[2], arithmetic);
    }
}

/// All of an operand's matrices as [1, batches, rows, depth], if they are evenly spaced.
std::optional<View> batches_as_rows(const Product& product, const Matrices& matrices) {
    const Shape4 shape{1, product.batch_count(), matrices.rows(), matrices.depth()};
    return matrices.value.elements() == shape.elements() ? readable_view(matrices.value, shape)
                                                         : std::nullopt;
}

/// Calls `emit(right, left, part)` for the pieces of a product. The two operands broadcast to
/// [1, rows, columns, depth], and `part` gives their place in a view of the result's shape. A piece
/// has some rows of one matrix; or where that needs fewer pieces, one row of every matrix.
template <class Emit>
void for_pieces(Builder& builder, const Product& product, int piece, Emit emit) {
    const auto lefts = batches_as_rows(product, product.left),
               rights = batches_as_rows(product, product.right);
    const int64_t jobs =
        int64_t{product.batch_count()} * (2 * divide_up(product.left.rows(), piece) + 1);
    if (builder.options().edition >= 3 && lefts && rights && 2 * product.left.rows() < jobs &&
        product.batch_count() > 1) {
        for (int row = 0; row < product.left.rows(); ++row) {
            emit(*rights, sub_view(*lefts, {0, 0, row, 0}, {1, lefts->shape.h, 1, lefts->shape.c}),
                 [&](View whole) {
                     whole = sub_view(whole, {0, row, 0, 0}, {1, whole.shape.n, whole.shape.w, 1});
                     whole.stride_y = whole.stride_n;
                     return whole;
                 });
        }
        return;
    }
    const int rows = product.left.rows();
    for (int batch = 0; batch < product.batch_count(); ++batch) {
        const View left = transposed(rows_of(product.left.at(batch, product.batches)));
        const View right = stacked(builder, product.right.at(batch, product.batches), piece);
        for (int row = 0; row < rows; row += piece) {
            const Shape4 shape{1, std::min(piece, rows - row), right.shape.w, right.shape.c};
            emit(sub_view(right, {0, 0, 0, 0}, shape),
                 sub_view(left, {0, row, 0, 0}, {1, shape.h, 1, shape.c}), [&](const View& whole) {
                     return sub_view(whole, {batch, row, 0, 0}, {1, shape.h, shape.w, 1});
                 });
        }
    }
}

void multiply_halves(Builder& builder, const Product& product, const View& result) {
    const WideSums sums{builder.temporary(DataType::Int32, result.shape),
                        builder.temporary(DataType::Int32, result.shape)};
    for_pieces(builder, product, rows_per_piece(builder, product),
               [&](const View& right, const View& left, const auto& part) {
                   sum_products(builder, right, left, {part(sums.high), part(sums.low)});
               });
    rescale_wide(builder, sums, product.left.depth(), product.output_stage.output_scale, result);
}

/// `result` is [batches, rows, columns, 1]. As words, it takes the plain sums.
void multiply_and_sum(Builder& builder, Product product, const View& result) {
    make_readable(builder, product.left);
    make_readable(builder, product.right);
    if (builder.dialect().emit_product != nullptr) {
        multiply_on_chip(builder, product, result);
        return;
    }
    if (product.left.value.type == DataType::Int16) {
        multiply_halves(builder, product, result);
        return;
    }
    const int piece = rows_per_piece(builder, product);
    Arithmetic multiply;
    multiply.input_zero_point = product.right.zero_point;
    multiply.second_zero_point = product.left.zero_point;
    multiply.output_zero_point = product_zero_point(product.left, product.right);
    // Without a zero point, the products need words, and the sum of those cannot be scaled.
    const bool in_words = multiply.output_zero_point != 0 && !builder.has_wide_zero_points();
    if (in_words && result.type != DataType::Int32) {
        const View sums = builder.temporary(DataType::Int32, result.shape);
        multiply_and_sum(builder, product, sums);
        Words(builder).rescale(sums, product.output_stage.output_scale, result,
                               product.output_stage);
        return;
    }
    multiply.output_zero_point = in_words ? 0 : multiply.output_zero_point;
    Arithmetic sum = result.type == DataType::Int32 ? Arithmetic() : product.output_stage;
    sum.input_zero_point = multiply.output_zero_point;
    for_pieces(builder, product, piece, [&](const View& right, const View& left, const auto& part) {
        const View products =
            builder.temporary(in_words ? DataType::Int32 : DataType::Int16, right.shape);
        emit_binary(builder, TaskKind::Multiply, right, left, products, multiply);
        emit_window(builder, TaskKind::ReduceSum, {}, products, part(result), sum);
    });
}

/// `result` is [1, batches, rows, columns], and the right operand is constant.
void convolve(Builder& builder, Product product, const View& result) {
    make_readable(builder, product.left);
    const std::vector<int64_t> stored = product.right.tensor->integers();
    const int columns = product.right.rows(), depth = product.right.depth();
    const int zero_point = product.right.zero_point;
    Arithmetic arithmetic = product.output_stage;
    arithmetic.input_zero_point = product.left.zero_point;
    arithmetic.channels.assign(columns, {0, std::exchange(arithmetic.output_scale, {})});
    const auto emit = [&](int batch, const View& input, const View& output) {
        const Strided matrix = product.right.at(batch, product.batches);
        Weights weights{columns, 1, 1, depth};
        for (int j = 0; j < columns; ++j) {
            for (int k = 0; k < depth; ++k) {
                const int64_t at =
                    matrix.offset + j * matrix.axes[0].stride + k * matrix.axes[1].stride;
                weights.values.push_back(static_cast<int16_t>(stored[at] - zero_point));
            }
        }
        arithmetic.weights = std::make_shared<Weights>(std::move(weights));
        emit_window(builder, TaskKind::Convolution, {}, input, output, arithmetic);
    };
    const Shape4 all{1, result.shape.h, result.shape.w, depth};
    if (product.right.tensor->elements() == int64_t{columns} * depth) {
        emit(0, view_or_copy(builder, product.left.value, all), result);
        return;
    }
    for (int batch = 0; batch < product.batch_count(); ++batch) {
        emit(batch, rows_of(product.left.at(batch, product.batches)),
             sub_view(result, {0, batch, 0, 0}, {1, 1, result.shape.w, columns}));
    }
}

Product product_of(const Node& node, Strided left, Strided right) {
    const Tensor &a = node.input(0), &b = node.input(1);
    if (const IntegerSettings& settings = node.op.integer; node.on_bare_integers()) {
        return {{std::move(left), &a, settings.operands[0].zero_in},
                {std::move(right), &b, settings.operands[1].zero_in},
                {},
                output_stage(settings)};
    }
    Product product{{std::move(left), &a, zero_point_of(a)},
                    {std::move(right), &b, zero_point_of(b)},
                    {},
                    arithmetic_between(a, node.output(), node.attributes().activation)};
    Arithmetic& stage = product.output_stage;
    stage.output_scale =
        quantise_scale(double{scale_of(a) * scale_of(b)} / scale_of(node.output()));
    if (a.type == DataType::Int16) { // Its sums have 64 bits, as a convolution's do.
        stage.output_scale = narrowed_scale(stage.output_scale);
        stage.rounding = Rounding::Natural;
    } else {
        checked_scale(stage.output_scale, product.left.depth() * magnitude_of(a) * magnitude_of(b));
    }
    return product;
}

void lower_batches(Builder& builder, const Node& node) {
    const auto operand = [&](size_t index, bool transpose) {
        const Tensor& tensor = node.input(index);
        Strided value = builder.value(node.input_id(index), tensor.shape);
        if (transpose) {
            std::swap(value.axes.back(), value.axes.end()[-2]);
        }
        return value;
    };
    Strided left = operand(0, node.attributes().transpose_left);
    Product product = product_of(node, left, operand(1, !node.attributes().transpose_right));
    const std::vector<int>& shape = node.output().shape;
    product.batches.assign(shape.begin(), shape.end() - 2);
    const int count = product.batch_count(), rows = product.left.rows();
    const int columns = product.right.rows();
    const bool fits_weights = is_8_bit(node.input(1).type);
    if (fits_weights && node.input(1).constant()) {
        convolve(builder, product, builder.write(node.output_id(), {1, count, rows, columns}));
    } else if (fits_weights && node.input(0).constant()) {
        std::swap(product.left, product.right);
        const View turned = builder.temporary(node.output().type, {1, count, columns, rows});
        convolve(builder, product, turned);
        Strided result = strided_of(turned);
        std::swap(result.axes[2], result.axes[3]);
        builder.define(node.output_id(), result);
    } else {
        multiply_and_sum(builder, product,
                         builder.write(node.output_id(), {count, rows, columns, 1}));
    }
}

void lower_fully_connected(Builder& builder, const Node& node) {
    const std::vector<int>& weights = node.input(1).shape;
    const int columns = weights[0], rows = static_cast<int>(node.input().elements() / weights[1]);
    const Strided left = builder.value(node.input_id(0), {rows, weights[1]});
    const Product product = product_of(node, left, builder.value(node.input_id(1), weights));
    const bool unbiased =
        !node.has_input(2) ||
        (node.input(2).constant() && node.input(2).integers() == std::vector<int64_t>(columns));
    if (unbiased) {
        multiply_and_sum(builder, product, builder.write(node.output_id(), {1, rows, columns, 1}));
        return;
    }
    Words words(builder);
    const View sums = builder.temporary(DataType::Int32, {1, rows, columns, 1});
    multiply_and_sum(builder, product, sums);
    const Shape4 flat{1, 1, rows, columns};
    const View bias = builder.read(node.input_id(2), {.c = columns});
    words.rescale(words.add(dense_as(sums, flat), bias), product.output_stage.output_scale,
                  builder.write(node.output_id(), flat), product.output_stage);
}

Breach check_depth(const Node& node) {
    const std::vector<int>& shape = node.input(1).shape;
    const bool last =
        node.op.kind == OperatorKind::FullyConnected || node.attributes().transpose_right;
    const int depth = last ? shape.back() : shape.end()[-2];
    return depth <= max_depth ? "" : fmt::format("{} products are summed", depth);
}

} // namespace

void add_matrix_products(Rules& all) {
    const std::vector bytes{DataType::Int8, DataType::UInt8};
    const Constraint shallow{"At most 32768 products are summed for each result",
                             "Split the product along the summed axis", check_depth};
    all.push_back(
        {.operators = "BATCH_MATMUL",
         .kinds = {OperatorKind::BatchMatMul},
         .method = "A convolution if either operand is constant. Else 16-bit elementwise "
                   "products, several rows at a time, summed over the depth. For int16, the high "
                   "and the low halves of 32-bit products are summed apart.",
         .constraints = {lifted_in(3, same_type({0, 1}, bytes)),
                         same_type({0, 1}, quantised_types()), quantised({0, 1}), shallow},
         .lower = lower_batches});
    all.push_back({.operators = "FULLY_CONNECTED (weights not constant)",
                   .kinds = {OperatorKind::FullyConnected},
                   .method = "As BATCH_MATMUL.",
                   .applies = [](const Node& node) { return !node.input(1).constant(); },
                   .constraints = {same_type({0, 1}, bytes), quantised({0, 1}),
                                   input_type(2, "The bias", {DataType::Int32}),
                                   clamping_activation(), shallow},
                   .lower = lower_fully_connected});
    all.push_back({.operators = "TOSA: MATMUL",
                   .kinds = {OperatorKind::IntegerMatMul},
                   .method = "As BATCH_MATMUL, with its RESCALE.",
                   .constraints = integer_constraints({0, 1}, {DataType::Int8}),
                   .lower = lower_batches});
    all.back().constraints[0].remedy = all.back().constraints[1].remedy =
        "Quantise this product to int8, or leave it outside the part that is delegated";
    all.back().constraints.push_back(shallow);
}

} // namespace carina::ethos_u
