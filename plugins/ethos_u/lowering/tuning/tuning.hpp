// The passes that make a Draft cheap, in the order in which `lower` runs them. None changes a
// result.
#pragma once

#include "ethos_u/lowering/draft.hpp"

namespace carina::ethos_u {

/// Drops the NPU tasks whose results nothing reads.
void drop_dead_tasks(Draft& draft);
/// Lets a copy's producers write to its destination, or its readers read from its source.
void remove_copies(Draft& draft);
/// Hands each 8-bit function to the tasks that make its input, and leaves a copy in its place.
void fuse_functions(Draft& draft);
/// Lays out work on a single line of pixels so that it can be striped and fills the micro-blocks.
void arrange_lines(Draft& draft);
/// Moves neighbouring pixels into the depth of shallow convolutions.
void fold_pixels(Draft& draft);
/// Reshapes pointwise tasks to fill the lanes with few jobs.
void fill_lanes(Draft& draft);
/// Cuts the tasks that have more than `max_extent` rows, columns or channels.
void cut_oversized(Draft& draft);
/// Gives each buffer the rows and pixels that most of its views follow.
void shape_buffers(Draft& draft);
/// Orders the tasks for the fewest switches between the NPU and the CPU.
void order_tasks(Draft& draft);

inline constexpr int max_extent = 65536;
/// A smaller result gains too little SRAM from stripes to be worth a lean form.
inline constexpr int64_t min_striped_elements = 1024;

/// The positions of the tasks that read and write a buffer, in order and each once.
struct Uses {
    std::vector<size_t> readers, writers;
};
IdVector<BufferId, Uses> uses_of(const Draft& draft);

/// Whether only NPU tasks see the buffer, and only once each byte is final.
bool is_private(const Buffer& buffer);
/// Whether each output pixel follows from the input pixel at the same place alone.
bool is_pointwise(const DraftTask& task);
void erase_removed(Draft& draft);

} // namespace carina::ethos_u
