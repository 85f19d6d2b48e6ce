// Operators' options, handled through the schema's reflection so that no table needs its own code.
#pragma once

#include "format_tflite/codes.hpp"

namespace carina::file {

using Builder = flatbuffers::FlatBufferBuilder;
using AnyTable = flatbuffers::Offset<void>;

/// Throws if the options could not be carried across, or name a subgraph that is not there.
void check_options(const Operator& op, size_t subgraphs);

/// `expected` is the table that the operator's kind has; like the runtime, this ignores any other.
Attributes read_attributes(const Operator& op, Options expected);

/// The table of an operator that has no origin. Null for `Options::NONE`.
AnyTable write_options(Builder& builder, const Graph& graph, const carina::Operator& op,
                       Options options);

AnyTable copy_options(Builder& builder, const Operator& op);
AnyTable copy_more_options(Builder& builder, const Operator& op);
/// A deep copy of a verified table, whose type has that name in the schema.
AnyTable copy_table(Builder& builder, const char* name, const void* table);

} // namespace carina::file
