#include "plan/free_times.hpp"

#include <algorithm>
#include <deque>

namespace carina {

FreeTimes::FreeTimes(int64_t size_bytes, std::span<const int64_t> seams)
    : size_bytes_(size_bytes), seams_(seams), pieces_{{0, 0}} {
    advance(0);
}

void FreeTimes::occupy(ByteRange bytes, int until) {
    const size_t first = split(bytes.begin);
    const size_t end = split(bytes.end);
    for (size_t i = first; i < end; ++i) {
        pieces_[i].free_from = std::max(pieces_[i].free_from, until);
    }
}

void FreeTimes::advance(int step) {
    for (Place& piece : pieces_) {
        piece.free_from = std::max(piece.free_from, step);
    }
    const auto same = [](const Place& a, const Place& b) { return a.free_from == b.free_from; };
    pieces_.erase(std::unique(pieces_.begin(), pieces_.end(), same), pieces_.end());
    for (const int64_t seam : seams_) {
        split(seam);
    }
}

FreeTimes::Place FreeTimes::soonest(int64_t size_bytes) const {
    Place best{0, INT32_MAX};
    std::deque<size_t> latest; // The pieces under the stretch, those free latest first.
    size_t end = 0;
    for (size_t i = 0; i < pieces_.size() && pieces_[i].offset + size_bytes <= size_bytes_; ++i) {
        for (; end < pieces_.size() && pieces_[end].offset < pieces_[i].offset + size_bytes;
             ++end) {
            while (!latest.empty() && pieces_[latest.back()].free_from <= pieces_[end].free_from) {
                latest.pop_back();
            }
            latest.push_back(end);
        }
        while (latest.front() < i) {
            latest.pop_front();
        }
        const auto seam = std::ranges::upper_bound(seams_, pieces_[i].offset);
        if (pieces_[latest.front()].free_from < best.free_from &&
            (seam == seams_.end() || pieces_[i].offset + size_bytes <= *seam)) {
            best = {pieces_[i].offset, pieces_[latest.front()].free_from};
        }
    }
    return best;
}

int FreeTimes::free_from(ByteRange bytes) const {
    int step = 0;
    for (size_t i = piece_at(bytes.begin); i < pieces_.size() && pieces_[i].offset < bytes.end;
         ++i) {
        step = std::max(step, pieces_[i].free_from);
    }
    return step;
}

size_t FreeTimes::piece_at(int64_t offset) const {
    const auto after = std::ranges::upper_bound(pieces_, offset, {}, &Place::offset);
    return static_cast<size_t>(after - pieces_.begin()) - 1;
}

size_t FreeTimes::split(int64_t offset) {
    const size_t at = piece_at(offset);
    if (pieces_[at].offset == offset) {
        return at;
    }
    pieces_.insert(pieces_.begin() + static_cast<ptrdiff_t>(at) + 1,
                   {offset, pieces_[at].free_from});
    return at + 1;
}

} // namespace carina
