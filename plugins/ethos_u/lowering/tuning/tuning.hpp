// The passes that make a Sketch cheap, in the order in which `lower` runs them. None changes a
// result, or the shape of a task of the kind `Other`, which only its chip understands.
#pragma once

#include "ethos_u/lowering/sketch/sketch.hpp"

namespace carina::ethos_u {

/// Drops the NPU tasks whose results nothing reads.
void drop_dead_tasks(Sketch& sketch);
/// Lets a copy's producers write to its destination, or its readers read from its source.
void remove_copies(Sketch& sketch);
/// Splits a convolution whose readers take separate runs of its channels.
void split_layers(Sketch& sketch);
/// Hands each 8-bit function to the tasks that make its input, and leaves a copy in its place.
void fuse_functions(Sketch& sketch);
/// Takes out the channels that hold one value for any input, and those that no weight reads.
void prune_channels(Sketch& sketch);
/// Lays out work on a single line of pixels so that it can be striped and fills the micro-blocks.
void arrange_lines(Sketch& sketch);
/// Moves neighbouring pixels into the depth of shallow convolutions.
void fold_pixels(Sketch& sketch);
/// Reshapes pointwise tasks to fill the lanes with few jobs.
void fill_lanes(Sketch& sketch);
/// Copies an input from DRAM once, if a convolution would read it often or in small pieces.
void stage_inputs(Sketch& sketch);
/// Cuts the tasks that have more than `max_extent` rows, columns or channels.
void cut_oversized(Sketch& sketch);
/// Makes several buffers of one whose parts no task touches together.
void split_buffers(Sketch& sketch);
/// Gives each buffer the rows and pixels that most of its views follow.
void shape_buffers(Sketch& sketch);
/// Orders the tasks for the fewest switches between the NPU and the CPU.
void order_tasks(Sketch& sketch);

/// A smaller result gains too little SRAM from stripes to be worth a lean form.
inline constexpr int64_t min_striped_elements = 1024;

/// The scores of a smaller head of attention are not worth tasks and a buffer of their own.
inline constexpr int64_t min_head_bytes = 2048;

/// The positions of the tasks that read and write a buffer, in order and each once.
struct Uses {
    std::vector<size_t> readers, writers;
};
IdVector<BufferId, Uses> uses_of(const Sketch& sketch);

/// Whether only NPU tasks see the buffer, and only once each byte is final.
bool is_private(const Buffer& buffer);
/// Whether each output pixel follows from the input pixel at the same place alone.
bool is_pointwise(const SketchTask& task);
void erase_removed(Sketch& sketch);

} // namespace carina::ethos_u
