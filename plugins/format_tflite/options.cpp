#include "format_tflite/options.hpp"

#include <carina/error.hpp>

#include <flatbuffers/reflection.h>
#include <fmt/core.h>
#include <model_bfbs_generated.h>

namespace carina::file {
namespace {

using flatbuffers::Table;

const reflection::Schema& schema() {
    return *reflection::GetSchema(ModelBinarySchema::data());
}

std::string qualified(const char* name) {
    return std::string("carina.file.") + name;
}

/// The layout of a member of a union; null for one that has no fields.
const reflection::Object* layout_of(const char* union_name, int member) {
    const auto* members = schema().enums()->LookupByKey(qualified(union_name).c_str())->values();
    const reflection::EnumVal* found = member == 0 ? nullptr : members->LookupByKey(member);
    return found == nullptr ? nullptr : schema().objects()->Get(found->union_type()->index());
}

/// An operator's table of options with its layout. Either may be null.
struct Described {
    const Table* table;
    const reflection::Object* layout;
};

Described options_of(const Operator& op) {
    return {op.options_type() == Options::NONE ? nullptr : static_cast<const Table*>(op.options()),
            layout_of("Options", static_cast<int>(op.options_type()))};
}

Described more_options_of(const Operator& op) {
    const bool absent = op.more_options_type() == MoreOptions::NONE;
    return {absent ? nullptr : static_cast<const Table*>(op.more_options()),
            layout_of("MoreOptions", static_cast<int>(op.more_options_type()))};
}

/// A table with no layout has not been verified, so it is never opened.
AnyTable copy(Builder& builder, Described options) {
    if (options.table == nullptr) {
        return {};
    }
    if (options.layout == nullptr) {
        return builder.EndTable(builder.StartTable());
    }
    return flatbuffers::CopyTable(builder, schema(), *options.layout, *options.table, true).o;
}

void check(Described options, size_t subgraphs) {
    if (options.table == nullptr || options.layout == nullptr) {
        return;
    }
    const auto& fields = *options.layout->fields();
    const auto slots_end = flatbuffers::ReadScalar<uint16_t>(options.table->GetVTable());
    const int known_end = flatbuffers::FieldIndexToOffset(static_cast<uint16_t>(fields.size()));
    for (int slot = known_end; slot < slots_end; slot += sizeof(uint16_t)) {
        if (options.table->CheckField(static_cast<uint16_t>(slot))) {
            throw Error("it sets an option that is newer than this version of Carina");
        }
    }
    for (const reflection::Field* field : fields) {
        if (field->name()->string_view().ends_with("subgraph")) {
            const int64_t index = flatbuffers::GetAnyFieldI(*options.table, *field);
            if (index < 0 || index >= static_cast<int64_t>(subgraphs)) {
                throw Error(
                    fmt::format("it calls subgraph {}, but the model has {}", index, subgraphs));
            }
        }
    }
}

/// Calls `visit(name, member)` for each attribute that is stored as it is.
template <class A, class Visit> void each_plain_attribute(A& a, const Visit& visit) {
    visit("activation", a.activation);
    visit("stride_y", a.stride_y);
    visit("stride_x", a.stride_x);
    visit("dilation_y", a.dilation_y);
    visit("dilation_x", a.dilation_x);
    visit("filter_height", a.filter_height);
    visit("filter_width", a.filter_width);
    visit("axis", a.axis);
    visit("batch_axes", a.batch_axes);
    visit("block_size", a.block_size);
    visit("rank", a.rank);
    visit("alpha", a.alpha);
    visit("beta", a.beta);
    visit("cell_clip", a.cell_clip);
    visit("projection_clip", a.projection_clip);
    visit("begin_mask", a.begin_mask);
    visit("end_mask", a.end_mask);
    visit("ellipsis_mask", a.ellipsis_mask);
    visit("new_axis_mask", a.new_axis_mask);
    visit("shrink_mask", a.shrink_mask);
    visit("end_is_offset", a.end_is_offset);
    visit("keep_axes", a.keep_axes);
    visit("shuffled_weights", a.shuffled_weights);
    visit("transpose_left", a.transpose_left);
    visit("transpose_right", a.transpose_right);
    visit("align_corners", a.align_corners);
    visit("half_pixel_centres", a.half_pixel_centres);
    visit("symmetric", a.symmetric);
    visit("approximate", a.approximate);
    visit("power_of_two_scale", a.power_of_two_scale);
    visit("time_major", a.time_major);
    visit("diagonal_recurrence", a.diagonal_recurrence);
}

/// Sets the fields that a table has, and passes over the others.
struct FieldWriter {
    Builder& builder;
    const reflection::Object& layout;

    template <class T> void operator()(const char* name, T value) const {
        const reflection::Field* field = layout.fields()->LookupByKey(name);
        if (field == nullptr) {
            return;
        }
        const auto usual = static_cast<int32_t>(field->default_integer());
        if constexpr (std::is_same_v<T, float>) {
            builder.AddElement(field->offset(), value, 0.0F);
        } else if (field->type()->base_type() == reflection::Int) {
            builder.AddElement(field->offset(), static_cast<int32_t>(value), usual);
        } else {
            builder.AddElement(field->offset(), static_cast<int8_t>(value),
                               static_cast<int8_t>(usual));
        }
    }
};

} // namespace

void check_options(const Operator& op, size_t subgraphs) {
    constexpr int last_options = 126, last_more_options = 23;
    if (static_cast<int>(op.options_type()) > last_options ||
        static_cast<int>(op.more_options_type()) > last_more_options) {
        throw Error("its options are of a kind that is newer than this version of Carina");
    }
    check(options_of(op), subgraphs);
    check(more_options_of(op), subgraphs);
}

Attributes read_attributes(const Operator& op, Options expected) {
    Attributes attributes;
    const Described options = options_of(op);
    const reflection::Object* layout = layout_of("Options", static_cast<int>(expected));
    if (layout == nullptr) {
        return attributes;
    }
    // The runtime takes every option of a missing table as zero.
    const bool present = options.table != nullptr && op.options_type() == expected;
    const auto read = [&]<class T>(const char* name, T& member) {
        if (const reflection::Field* field = layout->fields()->LookupByKey(name)) {
            if constexpr (std::is_same_v<T, float>) {
                member = present ? flatbuffers::GetFieldF<float>(*options.table, *field) : 0;
            } else {
                member =
                    static_cast<T>(present ? flatbuffers::GetAnyFieldI(*options.table, *field) : 0);
            }
        }
    };
    each_plain_attribute(attributes, read);
    int no_padding = 1;
    read("no_padding", no_padding);
    if (no_padding != 0 && no_padding != 1) {
        throw Error(fmt::format("its padding is {}, which is neither SAME nor VALID", no_padding));
    }
    attributes.same_padding = no_padding == 0;
    Element bias = Element::Float32; // Which here means "not stated".
    read("bias_type", bias);
    attributes.bias_type = bias == Element::Float32 ? DataType::Other : data_type_of(bias);
    return attributes;
}

AnyTable write_options(Builder& builder, const Graph& graph, const carina::Operator& op,
                       Options options) {
    const reflection::Object* layout = layout_of("Options", static_cast<int>(options));
    if (layout == nullptr) {
        return {};
    }
    const carina::Tensor& input = graph.tensors[op.inputs[0]];
    const carina::Tensor& output = graph.tensors[op.outputs[0]];
    if (options == Options::Reshape) {
        return CreateReshapeDirect(builder, &output.shape).Union();
    }
    const auto start = builder.StartTable();
    const FieldWriter write{builder, *layout};
    each_plain_attribute(op.attributes, write);
    write("no_padding", !op.attributes.same_padding);
    write("parts", op.kind == OperatorKind::Pack ? op.inputs.size() : op.outputs.size());
    write("input_type", element_of(input.type));
    write("output_type", element_of(output.type));
    if (op.attributes.bias_type != DataType::Other) {
        write("bias_type", element_of(op.attributes.bias_type));
    }
    if (options == Options::Depthwise) {
        write("depth_multiplier", output.shape.back() / input.shape.back());
    }
    return builder.EndTable(start);
}

AnyTable copy_options(Builder& builder, const Operator& op) {
    return copy(builder, options_of(op));
}

AnyTable copy_more_options(Builder& builder, const Operator& op) {
    return copy(builder, more_options_of(op));
}

AnyTable copy_table(Builder& builder, const char* name, const void* table) {
    return copy(builder, {static_cast<const Table*>(table),
                          schema().objects()->LookupByKey(qualified(name).c_str())});
}

} // namespace carina::file
