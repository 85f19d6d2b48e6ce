// How the file's numbers for operators and element types map to the Graph's.
#pragma once

#include <carina/graph.hpp>
#include <model_generated.h>

namespace carina::file {

inline constexpr uint32_t format_version = 3;

/// The metadata entry that holds TFLite Micro's arena offsets: three words of header (version,
/// subgraphs, tensors), then one word for each tensor of each subgraph, -1 where it has no place.
inline constexpr std::string_view arena_plan_name = "OfflineMemoryAllocation";
inline constexpr size_t arena_plan_header_words = 3;

struct Spelling {
    OperatorKind kind;
    Builtin builtin;
    Options options = Options::NONE;
};

/// Null for an operator that is `Opaque`.
const Spelling* spelling_of(Builtin builtin);
const Spelling* spelling_of(OperatorKind kind);

Builtin builtin_of(const Code& code);
/// The name that users know.
std::string type_of(const Code& code);

DataType data_type_of(Element element);
/// Throws for `DataType::Other`.
Element element_of(DataType type);

} // namespace carina::file
