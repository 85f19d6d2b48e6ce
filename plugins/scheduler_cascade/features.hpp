#pragma once

namespace carina::cascade {

/// The scheduler's options; `plugin.cpp` says what each does.
struct Features {
    bool tight_rings = true, dense_rings = true, choose_layouts = true;
    bool search_stripes = true;
    bool resident_weights = true;
    bool prefetch_far = true;
    bool overwrite_rows = true;
    bool stream_forks = true;
    bool reorder = true;
    int max_strips = 8;
};

} // namespace carina::cascade
