#include "host/names.hpp"

#include <algorithm>
#include <numeric>

namespace carina {
namespace {

constexpr size_t most_names_listed = 24;
constexpr size_t longest_name_compared = 256;

/// An edit adds, drops or replaces a letter, or swaps two neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1), above(row), two_above(row);
    std::iota(row.begin(), row.end(), size_t{0});
    for (size_t i = 1; i <= a.size(); ++i) {
        two_above.swap(above);
        above.swap(row);
        row[0] = i;
        for (size_t k = 1; k <= b.size(); ++k) {
            const size_t replaced = above[k - 1] + (a[i - 1] == b[k - 1] ? 0 : 1);
            row[k] = std::min({replaced, above[k] + 1, row[k - 1] + 1});
            if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1]) {
                row[k] = std::min(row[k], two_above[k - 2] + 1);
            }
        }
    }
    return row.back();
}

const std::string* nearest(std::string_view name, const std::vector<std::string>& valid) {
    const std::string typed = lower_case(name.substr(0, longest_name_compared));
    if (typed.find_first_not_of("0123456789") == std::string::npos) {
        return nullptr; // A number with other digits is not a misspelling.
    }
    const std::string* best = nullptr;
    size_t best_distance = std::string::npos;
    for (const std::string& candidate : valid) {
        const std::string known = lower_case(candidate.substr(0, longest_name_compared));
        const size_t distance = edit_distance(typed, known);
        const bool near = distance <= std::max<size_t>(2, typed.size() / 3) ||
                          (typed.size() > 2 && known.find(typed) != std::string::npos);
        if (near && distance < best_distance) {
            best = &candidate;
            best_distance = distance;
        }
    }
    return best;
}

} // namespace

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return lower;
}

std::string listed(const std::vector<std::string>& names) {
    std::string text;
    for (const std::string& name : names) {
        text += (text.empty() ? "" : ", ") + name;
    }
    return text;
}

std::string suggest(std::string_view name, const std::vector<std::string>& valid) {
    std::string text;
    if (const std::string* best = nearest(name, valid)) {
        text = "; did you mean '" + *best + "'?";
    }
    if (valid.size() <= most_names_listed) {
        text += valid.empty() ? " (there are none)" : " (known: " + listed(valid) + ")";
    }
    return text;
}

} // namespace carina
