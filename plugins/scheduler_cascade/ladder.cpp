#include "ladder.hpp"

#include "buffer_choices.hpp"

#include <algorithm>
#include <cmath>

namespace carina::cascade {
namespace {

constexpr int rungs_per_octave = 32;
constexpr double level_factor = 1.007;
/// A finalist this far behind its estimate has probably filled the SRAM too well to fetch ahead.
constexpr double disappointment = 1.045;
constexpr size_t many_tasks = 200;
/// In stripes simulated: for each task in one search and in one finalist, and for packing.
constexpr int64_t search_effort = 8, finalist_effort = 60, bytes_per_effort = 200;

/// What is tried after the route of a rung: so many rungs lower, and with that thrift.
constexpr std::array<std::pair<int, double>, 5> retreats{
    {{0, 0.3}, {1, 0.3}, {3, 0.3}, {3, 1}, {10, 1}}};

int64_t nominal_bytes(int rung) {
    return (int64_t{rungs_per_octave + rung % rungs_per_octave} << rung / rungs_per_octave) / 16 *
           16;
}

int lowest_rung_of(int64_t bytes) {
    int rung = 0;
    while (nominal_bytes(rung) < bytes) {
        ++rung;
    }
    return rung;
}

} // namespace

Ladder::Ladder(Problem& problem, const Features& features, const Order& order)
    : problem_(problem), features_(features),
      order_(order), layouts_{lean_choices(problem, features)} {
    if (features.choose_layouts) {
        if (Schedule quick = quick_choices(problem, layouts_[0]); quick != layouts_[0]) {
            layouts_.insert(layouts_.begin(), std::move(quick));
        }
    }
    Groupings lean(problem_, features_, order_, layouts_.back(), Memory::Arena);
    for (int at = 0; at < lean.size(); ++at) {
        uncut_bytes_ = std::max(uncut_bytes_, lean.peak_bytes({at, at + 1}, {}));
        constant_bytes_ += problem_.price(lean.task(at), lean.choices, false).constant_bytes;
    }
    ample_rung_ =
        round_up(lowest_rung_of(uncut_bytes_ * 3 / 2 + constant_bytes_ + (16 << 10)), round_rungs);
    uncut_rung_ =
        problem.target().memory.sram() == Memory::Arena ? lowest_rung_of(uncut_bytes_) : -1;
}

int64_t Ladder::bytes_of(int rung) const {
    return rung == uncut_rung_ ? uncut_bytes_ : nominal_bytes(rung);
}

bool Ladder::is_round(int rung) {
    const int half = std::max(rung - rungs_per_octave, 0);
    return rung == uncut_rung_ ||
           (rung % round_rungs == 0 && (!is_large() || bytes_of(half) < uncut_bytes_ ||
                                        route(half).cycles > route(rung).cycles * 1.001));
}

int64_t Ladder::effort() const {
    int64_t effort = effort_;
    for (const auto& groupings : groupings_) {
        effort += groupings->stripes_simulated;
    }
    return effort;
}

int Ladder::top_rung(int64_t budget_bytes) const {
    int rung = ample_rung_;
    while (rung > 0 && bytes_of(rung) > budget_bytes) {
        --rung;
    }
    return rung;
}

const Route& Ladder::route(int rung) {
    const auto [at, is_new] = routes_.try_emplace(rung);
    if (is_new) {
        at->second = search(rung, 0);
    }
    return at->second;
}

void Ladder::add_level_changes(int low, int high, int most, std::vector<int>& rungs) {
    if (low >= most || level(low) == level(high)) {
        return;
    }
    if (high == low + 1) {
        rungs.push_back(high);
        return;
    }
    add_level_changes((low + high) / 2, high, most, rungs);
    add_level_changes(low, (low + high) / 2, most, rungs);
}

std::optional<Finalist> Ladder::finalist(int rung) {
    std::optional<Finalist> best;
    int fitted = 0;
    Route tried = route(rung);
    for (size_t retreat = 0; std::isfinite(tried.cycles); ++retreat) {
        effort_ += std::ssize(order_.tasks) * finalist_effort + constant_bytes_ / bytes_per_effort;
        if (Finalist made = realise(tried, bytes_of(rung)); made.sram_bytes <= bytes_of(rung)) {
            made.cycles = problem_.judge(made.schedule);
            best = best && best->cycles <= made.cycles ? best : std::move(made);
            ++fitted;
        }
        if (retreat == retreats.size() || fitted == (is_large() ? 1 : 3) ||
            (best && best->cycles < route(rung).cycles * disappointment)) {
            break;
        }
        tried = search(std::max(rung - retreats[retreat].first, 0), retreats[retreat].second);
    }
    return best;
}

bool Ladder::is_large() const {
    return order_.tasks.size() >= many_tasks;
}

Route Ladder::search(int rung, double thrift) {
    Route best;
    effort_ += std::ssize(order_.tasks) * search_effort;
    for (size_t layout = 0; layout < layouts_.size(); ++layout) {
        for (Groupings* groupings : groupings_for(layout, bytes_of(rung / 4 * 4))) {
            if (Route next = fastest_cuts(*groupings, {bytes_of(rung), thrift});
                next.cycles < best.cycles) {
                best = std::move(next);
            }
        }
    }
    return best;
}

double Ladder::level(int rung) {
    return std::floor(std::log(route(rung).cycles + 1) / std::log(level_factor));
}

// A cut that fills most of the cache needs its tasks to overwrite their inputs, so a half-full
// cache is tried too.
std::vector<Groupings*> Ladder::groupings_for(size_t layout, int64_t limit_bytes) {
    const Memory sram = problem_.target().memory.sram();
    std::vector<Groupings*> found;
    for (const int percent : {85, 45}) {
        Schedule choices = layouts_[layout];
        if (sram == Memory::Cache) {
            fill_cache(problem_, cache_bids(problem_, order_), limit_bytes * percent / 100,
                       choices);
        }
        auto known = std::ranges::find_if(
            groupings_, [&](const auto& g) { return g->choices.buffers == choices.buffers; });
        if (known == groupings_.end()) {
            groupings_.push_back(
                std::make_unique<Groupings>(problem_, features_, order_, std::move(choices), sram));
            known = groupings_.end() - 1;
        }
        if (std::ranges::count(found, known->get()) == 0) {
            found.push_back(known->get());
        }
    }
    return found;
}

} // namespace carina::cascade
