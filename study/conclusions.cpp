// The tables of `carina compare`.
#include "reporting/layers.hpp"
#include "study/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace carina::study {
namespace {

using Cases = std::vector<Case>;

template <class T> Cell cell_of(const std::optional<T>& value) {
    return value ? Cell(static_cast<double>(*value)) : Cell();
}

std::optional<double> ratio(double a, double b) {
    return a > 0 && b > 0 ? std::optional(a / b) : std::nullopt;
}

std::optional<double> error_of(const Case& entry, size_t judge) {
    return entry.ran() && entry.measured_cycles
               ? std::optional(entry.cycles(judge) / *entry.measured_cycles - 1)
               : std::nullopt;
}

/// Ratios over the networks, gathered under the first cells of a row, in order of appearance.
class Ratios {
public:
    void add(const std::vector<Cell>& key, std::optional<double> value,
             const std::string& network) {
        if (!value) {
            return;
        }
        auto group = std::ranges::find(groups_, key, &Group::key);
        if (group == groups_.end()) {
            group = groups_.insert(group, {.key = key});
        }
        group->log_sum += std::log(*value);
        ++group->count;
        if (*value > group->worst) {
            group->worst = *value;
            group->worst_network = network;
        }
    }

    /// Adds the columns of the figures to those of the keys.
    [[nodiscard]] Table table(Table keys) const {
        keys.columns.insert(keys.columns.end(),
                            {{"geometric_mean", "Geometric mean", Style::Decimal},
                             {"worst", "Worst", Style::Decimal},
                             {"worst_network", "Worst network"},
                             {"networks", "Networks", Style::Count}});
        for (const Group& group : groups_) {
            std::vector<Cell>& row = keys.rows.emplace_back(group.key);
            row.insert(row.end(), {std::exp(group.log_sum / group.count), group.worst,
                                   group.worst_network, group.count});
        }
        return keys;
    }

private:
    struct Group {
        std::vector<Cell> key;
        double log_sum = 0, count = 0, worst = 0;
        std::string worst_network;
    };
    std::vector<Group> groups_;
};

std::vector<Cell> total_row(const Comparison& comparison, const Cases& cases, const Case& entry,
                            size_t judge) {
    const double cycles = entry.cycles(judge);
    const bool has_base = cases.size() > 1 && cases[0].ran();
    return {entry.network,
            entry.variant,
            entry.board,
            entry.chip,
            comparison.judges[judge],
            cycles,
            cycles / entry.clock_hz * 1e3,
            cell_of(has_base ? ratio(cycles, cases[0].cycles(judge)) : std::nullopt),
            cell_of(entry.estimates.size() > 1 ? ratio(cycles, entry.cycles(0)) : std::nullopt),
            cell_of(entry.sram_bytes),
            cell_of(entry.cpu_operators),
            cell_of(entry.measured_cycles),
            cell_of(error_of(entry, judge)),
            {}};
}

Table totals(const Comparison& comparison) {
    Table table{"totals",
                "Totals",
                {{"network", "Network", Style::Group},
                 {"variant", "Variant", Style::Group},
                 {"board", "Board", Style::Group},
                 {"accelerator", ""},
                 {"model", "Model"},
                 {"cycles", "Cycles", Style::Count},
                 {"milliseconds", "ms", Style::Decimal},
                 {"ratio_to_first_variant", "/ first variant", Style::Decimal},
                 {"ratio_to_first_model", "/ " + comparison.judges[0], Style::Decimal},
                 {"sram_bytes", "SRAM", Style::Count},
                 {"cpu_operators", "CPU ops", Style::Count},
                 {"measured_cycles", "Measured", Style::Count},
                 {"error", "Error", Style::Offset},
                 {"failure", ""}}};
    for (const Cases& cases : comparison.networks) {
        for (const Case& entry : cases) {
            for (size_t judge = 0; judge < entry.estimates.size(); ++judge) {
                table.rows.push_back(total_row(comparison, cases, entry, judge));
            }
            if (!entry.ran()) {
                std::vector<Cell>& row = table.rows.emplace_back(table.columns.size());
                row[0] = entry.network;
                row[1] = entry.variant;
                row.back() = entry.error;
            }
        }
    }
    return table;
}

Table variant_ratios(const Comparison& comparison) {
    Ratios ratios;
    for (const Cases& cases : comparison.networks) {
        for (size_t index = 1; index < cases.size() && cases[0].ran(); ++index) {
            const Case& entry = cases[index];
            for (size_t judge = 0; judge < entry.estimates.size(); ++judge) {
                ratios.add({entry.variant, cases[0].variant, comparison.judges[judge]},
                           ratio(entry.cycles(judge), cases[0].cycles(judge)), entry.network);
            }
        }
    }
    return ratios.table({"ratios",
                         "Cycles, as a ratio to the first variant's",
                         {{"variant", "Variant", Style::Group},
                          {"against", "Against", Style::Group},
                          {"model", "Model"}}});
}

bool same_choice(const Choice& a, const Choice& b) {
    return a.component == b.component && a.options.values == b.options.values;
}

bool differ_only_in_guide(const Pipeline& a, const Pipeline& b) {
    const auto settings = [](const Pipeline& pipeline) {
        return std::tie(pipeline.memory.mode, pipeline.sram_size_bytes, pipeline.sram_budget_bytes,
                        pipeline.keep_inputs, pipeline.cpu_alignment_bytes, pipeline.runtime);
    };
    const auto figures = [](const Port& port) {
        return std::tie(port.clock_scale, port.burst_bytes, port.read_latency, port.write_latency,
                        port.max_reads, port.max_writes);
    };
    return a.guide.name() != b.guide.name() && settings(a) == settings(b) &&
           std::ranges::equal(a.memory.ports, b.memory.ports, {}, figures, figures) &&
           std::ranges::equal(a.passes, b.passes, same_choice) &&
           same_choice(a.architecture, b.architecture) && same_choice(a.scheduler, b.scheduler) &&
           same_choice(a.judge, b.judge) && same_choice(a.encoder, b.encoder);
}

/// Holds each search against the first that differs from it only in its guide.
Table guide_costs(const Comparison& comparison) {
    Ratios ratios;
    for (const Cases& cases : comparison.networks) {
        for (auto entry = cases.begin(); entry != cases.end(); ++entry) {
            const auto base = std::find_if(cases.begin(), entry, [&](const Case& other) {
                return other.ran() && other.searched_with && entry->searched_with &&
                       differ_only_in_guide(*other.searched_with, *entry->searched_with);
            });
            for (size_t judge = 0; base != entry && judge < entry->estimates.size(); ++judge) {
                ratios.add({entry->variant, entry->searched_with->guide.name(),
                            base->searched_with->guide.name(), comparison.judges[judge]},
                           ratio(entry->cycles(judge), base->cycles(judge)), entry->network);
            }
        }
    }
    return ratios.table({"guides",
                         "What guiding the search with one model rather than another costs",
                         {{"variant", "Variant", Style::Group},
                          {"guide", "Guided by", Style::Group},
                          {"rather_than", "Rather than", Style::Group},
                          {"model", "Judged by"}}});
}

/// Whether no two variants are in one order by `judge` and in the other by the first judge.
bool ranks_alike(const std::vector<const Case*>& ranked, size_t judge) {
    for (size_t a = 0; a < ranked.size(); ++a) {
        for (size_t b = a + 1; b < ranked.size(); ++b) {
            if (std::round(ranked[a]->cycles(judge)) < std::round(ranked[b]->cycles(judge)) &&
                std::round(ranked[a]->cycles(0)) > std::round(ranked[b]->cycles(0))) {
                return false;
            }
        }
    }
    return true;
}

Table rankings(const Comparison& comparison) {
    Table table{"rankings",
                "Do the models rank the variants alike?",
                {{"network", "Network", Style::Group},
                 {"model", "Model"},
                 {"agrees", "Agrees with " + comparison.judges[0]},
                 {"order", "Fastest first"}}};
    for (const Cases& cases : comparison.networks) {
        for (size_t judge = 0; judge < comparison.judges.size(); ++judge) {
            std::vector<const Case*> ranked;
            for (const Case& entry : cases) {
                if (entry.ran()) {
                    ranked.push_back(&entry);
                }
            }
            if (ranked.size() < 2) {
                break;
            }
            const auto cycles = [judge](const Case* entry) {
                return std::round(entry->cycles(judge));
            };
            std::ranges::stable_sort(ranked, {}, cycles);
            std::string order = ranked[0]->variant;
            for (size_t index = 1; index < ranked.size(); ++index) {
                order += cycles(ranked[index]) > cycles(ranked[index - 1]) ? " < " : " = ";
                order += ranked[index]->variant;
            }
            table.rows.push_back({cases[0].network, comparison.judges[judge],
                                  judge == 0 ? Cell() : Cell(ranks_alike(ranked, judge)), order});
        }
    }
    return table;
}

/// A layer's cycles by one judge less those by the first, as a share of its network's.
struct Gap {
    const Case* entry;
    size_t layer;
    double share;
};

std::vector<Gap> widest_gaps(const Comparison& comparison, size_t judge, size_t count) {
    std::vector<Gap> gaps;
    for (const Cases& cases : comparison.networks) {
        for (const Case& entry : cases) {
            for (size_t layer = 0; entry.ran() && layer < entry.estimates[0].layers.size();
                 ++layer) {
                const double gap = entry.estimates[judge].layers[layer].cycles -
                                   entry.estimates[0].layers[layer].cycles;
                if (std::abs(gap) >= 1 && entry.cycles(0) > 0) {
                    gaps.push_back({&entry, layer, gap / entry.cycles(0)});
                }
            }
        }
    }
    std::ranges::stable_sort(gaps, {}, [](const Gap& gap) { return -std::abs(gap.share); });
    gaps.resize(std::min(gaps.size(), count));
    return gaps;
}

Table disagreements(const Comparison& comparison, size_t count) {
    const std::string& first = comparison.judges[0];
    Table table{"disagreements",
                "The layers on which the models disagree most with " + first,
                {{"model", "Model", Style::Group},
                 {"network", "Network"},
                 {"variant", "Variant"},
                 {"cycles", "Cycles", Style::Count},
                 {"first_model_cycles", "By " + first, Style::Count},
                 {"share_of_network", "Of network", Style::Offset},
                 {"first_model_cause", "Cause"},
                 {"type", "Type"},
                 {"layer", "Layer", Style::Layer}}};
    for (size_t judge = 1; judge < comparison.judges.size(); ++judge) {
        for (const auto& [entry, index, share] : widest_gaps(comparison, judge, count)) {
            const LayerEstimate& layer = entry->estimates[0].layers[index];
            table.rows.push_back({comparison.judges[judge], entry->network, entry->variant,
                                  entry->estimates[judge].layers[index].cycles, layer.cycles, share,
                                  std::string(name_of(reporting::main_cause(layer))), layer.type,
                                  layer.name});
        }
    }
    return table;
}

Table measured_errors(const Comparison& comparison) {
    Table table{"errors",
                "Each model's error against the measurements",
                {{"model", "Model"},
                 {"mean_error", "Mean", Style::Share},
                 {"worst_error", "Worst", Style::Share},
                 {"bias", "Bias", Style::Offset},
                 {"cases", "Cases", Style::Count}}};
    for (size_t judge = 0; judge < comparison.judges.size(); ++judge) {
        double sum = 0, worst = 0, bias = 0, count = 0;
        for (const Cases& cases : comparison.networks) {
            for (const Case& entry : cases) {
                if (const std::optional<double> error = error_of(entry, judge)) {
                    sum += std::abs(*error);
                    worst = std::max(worst, std::abs(*error));
                    bias += *error;
                    ++count;
                }
            }
        }
        if (count > 0) {
            table.rows.push_back(
                {comparison.judges[judge], sum / count, worst, bias / count, count});
        }
    }
    return table;
}

Table failures(const Comparison& comparison) {
    Table table{"failures",
                "Cases that failed",
                {{"network", "Network"}, {"variant", "Variant"}, {"failure", "Why"}}};
    for (const Cases& cases : comparison.networks) {
        for (const Case& entry : cases) {
            if (!entry.ran()) {
                table.rows.push_back({entry.network, entry.variant, entry.error});
            }
        }
    }
    return table;
}

} // namespace

Report report_of(const Comparison& comparison, size_t layers) {
    const Cases& first = comparison.networks[0];
    const size_t others = comparison.networks.size() - 1;
    return {.title = others == 0 ? "Comparison on " + first[0].network
                                 : fmt::format("Comparison on {} networks", others + 1),
            .tables = {totals(comparison), variant_ratios(comparison), guide_costs(comparison),
                       rankings(comparison), disagreements(comparison, layers),
                       measured_errors(comparison), failures(comparison)},
            .notes = {modelled_note}};
}

} // namespace carina::study
