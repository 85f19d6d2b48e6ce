// The registers of one job. The Program says where its operands lie, the Task gives its kernel, and
// the task's `Arithmetic` says what it computes.
#include "stream.hpp"

#include <carina/ethos_u/bounds.hpp>
#include <carina/ethos_u/packed.hpp>

#include <algorithm>
#include <bit>

using namespace carina;
using namespace carina::ethos_u;

namespace {

/// The registers of one feature map. The chip sees a map as four tiles, each with an address of its
/// own. This encoder uses the second row of tiles for the part of a ring that has wrapped around.
struct MapRegisters {
    Short zero_point, region;
    Short tile_width; ///< Then the two heights of the upper tiles.
    Long base;        ///< Of the four tiles; then the strides of columns, rows and bricks.
};
constexpr MapRegisters first_input{Short::InputZeroPoint, Short::InputRegion, Short::InputTileWidth,
                                   Long::InputBase};
constexpr MapRegisters second_input{Short::SecondZeroPoint, Short::SecondRegion,
                                    Short::SecondTileWidth, Long::SecondBase};
constexpr MapRegisters output_map{Short::OutputZeroPoint, Short::OutputRegion,
                                  Short::OutputTileWidth, Long::OutputBase};

/// The bits of a precision register for the sign, the element's size and the layout.
int precision(DataType type, int size_shift, Layout layout) {
    const bool is_signed = bounds_of(type).min < 0;
    return int{is_signed} | std::countr_zero(static_cast<unsigned>(size_of(type))) << size_shift |
           int{layout == Layout::Bricks} << 6;
}

class JobWriter {
public:
    JobWriter(const Workload& workload, const Program& program, const Step& step, Stream& out)
        : workload_(workload), program_(program), step_(step), out_(out),
          task_(workload.tasks[step.task]), arithmetic_(arithmetic_of(task_)),
          input_(input_of(task_, 0, step)), output_(output_of(task_, step)),
          rows_(reach_y(task_.kernel, task_.inputs[0].shape.h, step.rows)),
          columns_(reach_x(task_.kernel, task_.inputs[0].shape.w, {0, output_.shape.w})) {}

    void write() {
        if (task_.kernel.repeats_edge) {
            throw Error("the encoder 'serial' cannot repeat an edge, as task " + task_.id +
                        " does; with proven_only: true, no task does");
        }
        set_shapes();
        set_banks();
        is_elementwise(task_.kind) ? set_second_operand() : set_kernel();
        if (has_weights(task_.kind)) {
            set_weights();
        }
        set_scaling();
        set_activation();
        out_.set(Short::BlockDependency, 0);
        start();
    }

private:
    /// A constant operand has no placement of its own: the step says where it is.
    Placement placement_of(const View& view) const {
        const Buffer& buffer = workload_.buffers[view.buffer];
        if (buffer.role != BufferRole::Constant) {
            return program_.buffers[view.buffer];
        }
        const ConstantAddress& at = *find_constant(program_, step_, ConstantRole::Operand);
        return {at.memory, Layout::Dense, at.offset, buffer.row_bytes(), buffer.rows()};
    }

    /// The chip reads a map as up to four tiles. Only a ring needs two: if the view's rows 4 to 6
    /// lie in a ring of 5, the upper tile is row 4 and the lower one starts at the ring's top.
    void set_map(const MapRegisters& registers, const View& view, int zero_point) {
        const Buffer& buffer = workload_.buffers[view.buffer];
        const Placement at = placement_of(view);
        const auto row_address = [&](int y) {
            return address_of(buffer, at, brick_depth, view.offset + y * view.stride_y);
        };
        const bool is_ring = at.rows < buffer.rows();
        int upper_rows = is_ring ? 1 : view.shape.h;
        while (upper_rows < view.shape.h && row_address(upper_rows) > row_address(upper_rows - 1)) {
            ++upper_rows;
        }
        out_.set(registers.zero_point, zero_point);
        out_.set(registers.tile_width, view.shape.w - 1);
        out_.set(after(registers.tile_width, 1), upper_rows - 1);
        out_.set(after(registers.tile_width, 2), upper_rows - 1);
        out_.set(registers.region, region_of(at.memory));

        // A stride may not be 0, even along an axis of one element.
        const int64_t element = size_of(view.type);
        int64_t stride_x = view.shape.w > 1 ? view.stride_x : view.shape.c * element;
        int64_t stride_y = view.shape.h > 1 ? view.stride_y : std::abs(stride_x) * view.shape.w;
        int64_t stride_brick = element;
        if (at.layout == Layout::Bricks) {
            stride_x = brick_depth * element;
            stride_y = at.row_bytes * (view.shape.h > 1 ? view.stride_y / buffer.row_bytes() : 1);
            stride_brick = stride_x * buffer.shape.w;
        }
        const int64_t lower = upper_rows < view.shape.h ? row_address(upper_rows) : 0;
        const std::array<int64_t, 7> values{row_address(0), 0,        lower,       0,
                                            stride_x,       stride_y, stride_brick};
        for (int i = 0; i < std::ssize(values); ++i) {
            out_.set_bytes(after(registers.base, i), values[i]);
        }
    }

    void set_shapes() {
        set_map(first_input, input_, arithmetic_.input_zero_point);
        set_map(output_map, output_, arithmetic_.output_zero_point);
        out_.set(Short::InputPrecision, precision(input_.type, 2, placement_of(input_).layout) |
                                            static_cast<int>(arithmetic_.operand_scaling) << 8);
        out_.set(Short::InputDepth, input_.shape.c - 1);
        out_.set(Short::Upscale, static_cast<int>(task_.kernel.upscale));
        out_.set(Short::OutputHeight, output_.shape.h - 1);
        out_.set(Short::OutputWidth, output_.shape.w - 1);
        out_.set(Short::OutputDepth, output_.shape.c - 1);
        out_.set(Short::BlockHeight, step_.block.height - 1);
        out_.set(Short::BlockWidth, step_.block.width - 1);
        out_.set(Short::BlockDepth, step_.block.depth - 1);
    }

    /// The architecture chose a block that fits SHRAM. So it is enough to put the accumulators at
    /// the top, and to give the inputs all that lies between those and the output's two banks.
    void set_banks() {
        const Npu& npu = out_.npu;
        const int top = npu.banks > 16 || !arithmetic_.table.empty() ? npu.banks - 2 : npu.banks;
        const bool wide = arithmetic_.wide_accumulator;
        int sum_banks = 0;
        if (!is_elementwise(task_.kind)) {
            const Block& block = step_.block;
            const bool one_row = npu.micro_block_rows == 2 && block.height == 2 &&
                                 output_.shape.h == 1 && task_.kernel.height == 1 &&
                                 task_.kind != TaskKind::ReduceSum;
            const int sums = (one_row ? 1 : block.height) * block.width * round_up(block.depth, 8);
            sum_banks = round_up(2 * divide_up(sums * (wide ? 5 : 4), 1024), // Double-buffered.
                                 wide ? npu.wide_sum_granule : npu.sum_granule);
        } else if (task_.inputs.size() > 1) {
            out_.set(Short::SecondBanksStart, 2 + (top - 2) / 4 * 2); // Half way, and even.
        }
        out_.set(Short::InputBanksEnd, top - sum_banks);
        out_.set(Short::SumBanksStart, top - sum_banks);
        out_.set(Short::SumFormat, int{wide});
    }

    void set_kernel() {
        const Kernel& kernel = task_.kernel;
        out_.set(Short::PadTop, rows_.pad_before);
        out_.set(Short::PadBottom, rows_.pad_after);
        out_.set(Short::PadLeft, columns_.pad_before);
        out_.set(Short::PadRight, columns_.pad_after);
        out_.set(Short::KernelHeight, kernel.span_y() - 1);
        out_.set(Short::KernelWidth, kernel.span_x() - 1);
        const int x = kernel.stride_x - 1, y = kernel.stride_y - 1; // Their two bits lie apart.
        out_.set(Short::KernelStride, x % 2 | y % 2 << 1 | step_.block.order << 2 |
                                          (kernel.dilation_x - 1) << 3 |
                                          (kernel.dilation_y - 1) << 4 | x / 2 << 6 | y / 2 << 9);
    }

    void set_second_operand() {
        if (task_.kind == TaskKind::Add || task_.kind == TaskKind::Subtract) {
            const Scale scale = arithmetic_.operand_scale;
            out_.set(Long::FirstScale, scale.multiplier, scale.shift);
            out_.set(Long::SecondScale, arithmetic_.second_multiplier, 0);
        }
        const int swapped = int{arithmetic_.swapped} << 6;
        if (arithmetic_.scalar) {
            out_.set(Short::Scalar, *arithmetic_.scalar);
            out_.set(Short::SecondZeroPoint, arithmetic_.second_zero_point);
            out_.set(Short::SecondPrecision, precision(input_.type, 2, Layout::Dense));
            out_.set(Short::Broadcast, swapped | 1 << 7);
        } else if (task_.inputs.size() > 1) {
            const View second = input_of(task_, 1, step_);
            const Shape4 &has = second.shape, &needs = output_.shape;
            set_map(second_input, second, arithmetic_.second_zero_point);
            out_.set(Short::SecondPrecision,
                     precision(second.type, 2, placement_of(second).layout));
            out_.set(Short::Broadcast, swapped | int{has.h < needs.h} | int{has.w < needs.w} << 1 |
                                           int{has.c < needs.c} << 2);
        }
    }

    /// Sets the address and, in the register after it, the length of one section of a constant.
    void set_section(Long base, const ConstantAddress& at, size_t section) {
        const std::vector<int>& sizes = program_.constants[at.constant].packed.sections;
        int64_t offset = at.offset;
        for (size_t before = 0; before < section && sizes[section] > 0; ++before) {
            offset += sizes[before];
        }
        out_.set_bytes(base, offset);
        out_.set_bytes(after(base, 1), sizes[section]);
    }

    void set_weights() {
        const ConstantAddress& weights = *find_constant(program_, step_, ConstantRole::Weights);
        const ConstantAddress* own_scales = find_constant(program_, step_, ConstantRole::Scales);
        const ConstantAddress& scales = own_scales != nullptr ? *own_scales : weights;
        out_.set(Short::WeightRegion, region_of(weights.memory));
        out_.set(Short::ScaleRegion, region_of(scales.memory));
        set_section(Long::Weights, weights, weight_section(0));
        set_section(Long::Scales, scales, scale_section(0));
        if (out_.npu.cores > 1) {
            set_section(Long::SecondCoreWeights, weights, weight_section(1));
            set_section(Long::SecondCoreScales, scales, scale_section(1));
        }
    }

    void set_scaling() {
        Scale scale = arithmetic_.output_scale;
        Rounding rounding = arithmetic_.rounding;
        // The chip divides an average by itself only where there is padding. Elsewhere the scale is
        // 1 / taps, and a trifle more, which sends ties away from zero.
        const uint64_t taps = static_cast<uint64_t>(task_.kernel.height) * task_.kernel.width;
        const int padding =
            rows_.pad_before + rows_.pad_after + columns_.pad_before + columns_.pad_after;
        if (arithmetic_.divides_by_count && padding == 0 && taps > 1) {
            const auto bits = static_cast<int>(std::bit_width(taps - 1));
            scale = {static_cast<uint32_t>((uint64_t{0x80000001} << bits) / taps), 31 + bits};
            rounding = Rounding::Natural;
        }
        const bool one_scale = !has_weights(task_.kind); // Else each channel has its own.
        if (one_scale) {
            out_.set(Long::OutputScale, scale.multiplier, scale.shift);
        }
        out_.set(Short::OutputPrecision, precision(output_.type, 1, placement_of(output_).layout) |
                                             int{one_scale} << 8 |
                                             static_cast<int>(rounding) << 14);
    }

    void set_activation() {
        constexpr int tanh = 3, sigmoid = 4, first_table = 16, index_is_int8 = 3 << 12;
        int function = arithmetic_.curve == Curve::Tanh      ? tanh
                       : arithmetic_.curve == Curve::Sigmoid ? sigmoid
                                                             : 0;
        if (!arithmetic_.table.empty()) {
            function = first_table | (size_of(output_.type) == 4 ? index_is_int8 : 0);
        }
        out_.set(Short::Activation, function);
        const Bounds clamp = clamp_of(output_.type, arithmetic_);
        out_.set(Short::ClampMin, clamp.min);
        out_.set(Short::ClampMax, clamp.max);
    }

    void start() {
        using enum TaskKind;
        // In the order in which the chip numbers them.
        constexpr std::array pools{MaxPool, AveragePool, ReduceSum};
        constexpr std::array elementwise{Multiply,  Add, Subtract,          Minimum,    Maximum,
                                         LeakyRelu, Abs, CountLeadingZeros, ShiftRight, ShiftLeft};
        const auto number_in = [&](const auto& kinds) {
            return static_cast<int>(std::ranges::find(kinds, task_.kind) - kinds.begin());
        };
        if (has_weights(task_.kind)) {
            out_.issue(task_.kind == Convolution ? Short::Convolution : Short::Depthwise);
        } else if (is_elementwise(task_.kind)) {
            out_.issue(Short::Elementwise, number_in(elementwise));
        } else {
            out_.issue(Short::Pool, number_in(pools));
        }
    }

    const Workload& workload_;
    const Program& program_;
    const Step& step_;
    Stream& out_;
    const Task& task_;
    const Arithmetic& arithmetic_;
    View input_, output_;  ///< The parts that this step touches.
    Reach rows_, columns_; ///< Of the input, with the padding around it.
};

} // namespace

const ConstantAddress* find_constant(const Program& program, const Step& step, ConstantRole role) {
    const auto found = std::ranges::find(step.constants, role, [&](const ConstantAddress& at) {
        return program.constants[at.constant].role;
    });
    return found == step.constants.end() ? nullptr : &*found;
}

void write_job(const Workload& workload, const Program& program, const Step& step, Stream& out) {
    JobWriter(workload, program, step, out).write();
}
