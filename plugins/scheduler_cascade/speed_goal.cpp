#include "speed_goal.hpp"

#include "buffer_choices.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

namespace carina::cascade {
namespace {

constexpr int rungs_per_octave = 32;

int64_t bytes_of(int rung) {
    return (int64_t{rungs_per_octave + rung % rungs_per_octave} << rung / rungs_per_octave) / 16 *
           16;
}

int rung_within(int64_t bytes) {
    int rung = 0;
    while (bytes_of(rung + 1) <= bytes) {
        ++rung;
    }
    return rung;
}

class Ladder {
public:
    Ladder(Problem& problem, const Features& features, const Order& order)
        : problem_(problem), features_(features),
          order_(order), layouts_{lean_choices(problem, features)} {
        if (features.choose_layouts) {
            if (Schedule quick = quick_choices(problem, layouts_[0]); quick != layouts_[0]) {
                layouts_.insert(layouts_.begin(), std::move(quick));
            }
        }
    }

    /// With more than this, everything fits at once.
    int64_t ample_bytes() {
        Groupings all(problem_, features_, order_, layouts_[0], Memory::Arena);
        int64_t buffers = 0;
        int64_t constants = 0;
        for (int at = 0; at < all.size(); ++at) {
            buffers = std::max(buffers, all.peak_bytes({at, at + 1}, {}));
            constants += problem_.price(all.task(at), all.choices, false).constant_bytes;
        }
        return (buffers + constants) * 5 / 4 + (16 << 10);
    }

    const Route& route(int rung) {
        const auto [at, is_new] = routes_.try_emplace(rung);
        for (size_t layout = 0; is_new && layout < layouts_.size(); ++layout) {
            for (Groupings* groupings : groupings_for(layout, bytes_of(rung))) {
                if (Route next = fastest_cuts(*groupings, bytes_of(rung));
                    next.cycles < at->second.cycles) {
                    at->second = std::move(next);
                }
            }
        }
        return at->second;
    }

    /// The lowest rung from `rung` down whose route takes at most `cycles`.
    int lowest_within(int rung, double cycles) {
        for (int stride = 8; stride > 0; stride /= 2) {
            while (rung >= stride && route(rung - stride).cycles <= cycles) {
                rung -= stride;
            }
        }
        return rung;
    }

    /// A route that fills its rung may not be allocated within it; then a lower one's is tried.
    std::optional<Finalist> finalist(int rung) {
        for (const int lower : {0, 1, 3, 6, 12}) {
            if (lower <= rung && std::isfinite(route(rung - lower).cycles)) {
                if (Finalist made = realise(route(rung - lower), bytes_of(rung));
                    made.sram_bytes <= bytes_of(rung)) {
                    return made;
                }
            }
        }
        return std::nullopt;
    }

private:
    std::vector<Groupings*> groupings_for(size_t layout, int64_t limit_bytes) {
        const Memory sram = problem_.target().memory.sram();
        std::vector<Groupings*> found;
        // A cut that fills most of the cache needs its tasks to overwrite their inputs.
        for (const int percent : {85, 45}) {
            Schedule choices = layouts_[layout];
            if (sram == Memory::Cache) {
                fill_cache(problem_, order_, limit_bytes * percent / 100, choices);
            }
            auto known = std::ranges::find_if(
                groupings_, [&](const auto& g) { return g->choices.buffers == choices.buffers; });
            if (known == groupings_.end()) {
                groupings_.push_back(std::make_unique<Groupings>(problem_, features_, order_,
                                                                 std::move(choices), sram));
                known = groupings_.end() - 1;
            }
            if (std::ranges::count(found, known->get()) == 0) {
                found.push_back(known->get());
            }
        }
        return found;
    }

    Problem& problem_;
    const Features& features_;
    const Order& order_;
    std::vector<Schedule> layouts_;
    std::vector<std::unique_ptr<Groupings>> groupings_;
    std::map<int, Route> routes_;
};

} // namespace

std::optional<Finalist> quickest_within(Problem& problem, const Features& features,
                                        const Order& order, int64_t budget_bytes) {
    Ladder ladder(problem, features, order);
    const int top = rung_within(std::min(budget_bytes, ladder.ample_bytes()));
    const double cycles = ladder.route(top).cycles;
    if (!std::isfinite(cycles)) {
        return std::nullopt;
    }
    std::vector<int> rungs{top};
    for (const double allowance : {1.002, 1.009}) {
        if (const int rung = ladder.lowest_within(rungs.back(), cycles * allowance);
            rung < rungs.back()) {
            rungs.push_back(rung);
        }
    }
    std::vector<Finalist> finalists;
    for (const int rung : rungs) {
        if (std::optional<Finalist> finalist = ladder.finalist(rung)) {
            finalists.push_back(std::move(*finalist));
        }
    }
    return finalists.empty() ? std::nullopt
                             : std::optional(best_of(problem, std::move(finalists), false));
}

} // namespace carina::cascade
