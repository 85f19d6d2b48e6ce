// The JSON that the studies write.
#pragma once

#include "study/judging.hpp"
#include "study/table.hpp"

namespace carina::study {

/// The facts, then each table as a list of objects, then the notes.
std::string json_of(const Report& report);
std::string json_of(const Subject& subject, const Estimate& estimate);

} // namespace carina::study
