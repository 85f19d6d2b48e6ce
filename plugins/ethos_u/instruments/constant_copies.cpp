#include "ethos_u/instruments/constant_copies.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

namespace carina::ethos_u::decoded {
namespace {

/// Splits the stretch that lies across `address`, if any. Returns the first from there on.
Stretches::iterator split_at(Stretches& stretches, int64_t address) {
    const auto after = stretches.lower_bound(address);
    if (after == stretches.begin()) {
        return after;
    }
    auto& [begin, bytes] = *std::prev(after);
    if (begin + std::ssize(bytes) <= address) {
        return after;
    }
    const std::span<const uint8_t> rest = bytes.subspan(address - begin);
    bytes = bytes.first(address - begin);
    return stretches.emplace_hint(after, address, rest);
}

/// Those that lie in [begin, end), once the stretches across either bound have been split.
std::pair<Stretches::iterator, Stretches::iterator> within(Stretches& stretches, int64_t begin,
                                                           int64_t end) {
    const auto first = split_at(stretches, begin);
    return {first, split_at(stretches, end)};
}

void forget(Stretches& stretches, int64_t begin, int64_t end) {
    const auto [first, last] = within(stretches, begin, end);
    stretches.erase(first, last);
}

void forget(Stretches& stretches, const Lattice& written) {
    for (int64_t outer = 0; outer < written.outer.count; ++outer) {
        const int64_t row = written.begin + outer * written.outer.stride;
        if (const auto [first, last] = within(stretches, row, written.end()); first == last) {
            return;
        }
        for (int64_t inner = 0; inner < written.inner.count; ++inner) {
            const int64_t begin = row + inner * written.inner.stride;
            forget(stretches, begin, begin + written.run);
        }
    }
}

} // namespace

ConstantCopies::ConstantCopies(const Call& call) {
    for (int region = 0; region < region::count; ++region) {
        const Bytes& constants = region == region::constants
                                     ? call.constants
                                     : call.regions[region::to_host(region)].constants;
        if (!constants.empty()) {
            regions_[region].emplace(0, constants.span());
        }
    }
}

std::vector<uint8_t> ConstantCopies::bytes_at(const Extent& extent, std::string_view what) {
    const int64_t end = extent.base + extent.length;
    std::vector<uint8_t> bytes;
    for (auto [at, last] = within(regions_[extent.region], extent.base, end); at != last; ++at) {
        bytes.insert(bytes.end(), at->second.begin(), at->second.end());
    }
    if (std::ssize(bytes) != extent.length) {
        throw Error(fmt::format("its {} are bytes {}..{} of region {}, but {} of those were never "
                                "copied from the constants, or have been overwritten",
                                what, extent.base, end, extent.region,
                                extent.length - std::ssize(bytes)));
    }
    return bytes;
}

void ConstantCopies::overwrite(const Footprint& bytes) {
    for (const Lattice& lattice : bytes.lattices()) {
        forget(regions_[bytes.region()], lattice);
    }
}

void ConstantCopies::copy(const Extent& from, const Extent& to) {
    const auto [first, last] = within(regions_[from.region], from.base, from.base + from.length);
    const Stretches moved(first, last);
    forget(regions_[to.region], to.base, to.base + to.length);
    for (const auto& [address, bytes] : moved) {
        regions_[to.region].emplace(to.base + address - from.base, bytes);
    }
}

} // namespace carina::ethos_u::decoded
