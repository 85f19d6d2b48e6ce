// From the traces of a file's calls to an Estimate by layer.
#pragma once

#include "host/catalogue.hpp"
#include "pipeline/annotations.hpp"

namespace carina {

std::vector<Trace> traces_of(const Decoder& decoder, const std::vector<Call>& calls);

/// With annotations, a layer is a source operator. Without, it is one job, with the transfers and
/// waits that come before it.
Estimate make_estimate(const Choice& model, const Target& target, const std::vector<Trace>& traces,
                       const std::optional<Annotations>& annotations);

} // namespace carina
