#include "ethos_u/checker/staged_streams.hpp"

#include <carina/error.hpp>

#include <algorithm>

namespace carina::ethos_u::decoded {
namespace {

/// Neither kind of stream can be made of these: it ends the weights, and is no shift.
constexpr uint8_t spoiled = 0xFF;

} // namespace

std::span<uint8_t> StagedStreams::copy_at(const Extent& extent) {
    std::vector<uint8_t>& bytes = copies_[extent.region];
    bytes.resize(std::max<size_t>(bytes.size(), extent.base + extent.length), spoiled);
    return std::span(bytes).subspan(extent.base, extent.length);
}

std::span<const uint8_t> StagedStreams::bytes_at(const Extent& extent) {
    if (extent.length == 0) {
        return {};
    }
    return extent.region == region::constants ? constants_.subspan(extent.base, extent.length)
                                              : copy_at(extent);
}

CoreStreams StagedStreams::streams_at(const std::array<Extent, 2>& extents) {
    bytes_at(extents[1]); // Growing the copy would move the first core's bytes.
    return {bytes_at(extents[0]), bytes_at(extents[1])};
}

void StagedStreams::spoil(const Footprint& output) {
    std::vector<uint8_t>& bytes = copies_[output.region()];
    const int64_t size = std::ssize(bytes);
    for (const Lattice& lattice : output.lattices()) {
        for (int64_t i = 0, row = lattice.begin; i < lattice.outer.count && row < size;
             ++i, row += lattice.outer.stride) {
            for (int64_t j = 0, at = row; j < lattice.inner.count && at < size;
                 ++j, at += lattice.inner.stride) {
                std::fill_n(&bytes[at], std::min(lattice.run, size - at), spoiled);
            }
        }
    }
}

void StagedStreams::issue(const KernelOperation& kernel, const Footprint& output) {
    if (has_weights(kernel.kind) && !findings_.full(Rule::WeightStream)) {
        try {
            filters_.read(kernel, streams_at(kernel.weights));
            read_channel_records(accelerator_, kernel.ofm.depth, streams_at(kernel.scales));
        } catch (const Error& error) {
            findings_.add(Rule::WeightStream, error.what());
        }
    }
    spoil(output);
}

void StagedStreams::issue(const DmaOperation& dma) {
    if (!dma.to_shram) {
        copy_at(dma.destination); // Growing the copy would move the source.
        const std::span<const uint8_t> source = bytes_at(dma.source);
        std::ranges::copy(source, copy_at(dma.destination).begin());
    }
}

} // namespace carina::ethos_u::decoded
