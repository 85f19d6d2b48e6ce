// What both timing models know of the hardware: the accelerator's rates and buffers, its ports, and
// the few constants that only measurement gives.
#pragma once

#include "ethos_u/timing/platform.hpp"
#include "ethos_u85/job_data.hpp"

namespace carina::ethos_u85::timing {

using namespace ethos_u::timing;

/// The fitted constants. Each is an option of the models; `calibration_options` says what it means.
struct Calibration {
    double round_trip_cycles = 4;
    double completion_cycles = 90;
    double first_fetch_share = 0.7;
    double last_block_share = 0.8;
    double dense_pixel_cycles = 1.1;
    double transfer_setup_cycles = 15;
    double transfer_buffer_share = 2.0 / 3;
    double commands_ahead_bytes = 512;
};

std::vector<OptionSpec> calibration_options();

/// Each reader moves at most one bufferful in a round trip to its memory. In bytes.
struct ReadBuffers {
    double stream = 0; ///< Of the DMA; and of IFM2 and the inputs of ELEMENTWISE and RESIZE.
    double standard_weights = 0, fast_weights = 0, input = 0;
    double scales = 256;
};

struct Machine : Platform {
    explicit Machine(const Settings& settings);

    /// The output unit's cycles for each element of a job: each of its operations makes a pass.
    [[nodiscard]] double output_cycles(const JobData& data) const;

    const Accelerator& accelerator;
    Calibration calibration;
    ReadBuffers buffers;
    double input_bytes_per_cycle = beat_bytes; ///< The most that one feature map comes in at.
};

} // namespace carina::ethos_u85::timing
