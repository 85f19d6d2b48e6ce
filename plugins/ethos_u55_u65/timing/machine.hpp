// What both timing models know of the hardware: the accelerator, its ports, and the few constants
// that only measurement gives.
#pragma once

#include "ethos_u/timing/platform.hpp"
#include "ethos_u55_u65/accelerator.hpp"

namespace carina::ethos_u::timing {

/// The fitted constants. Each is an option of the models; `calibration_options` says what it means.
struct Calibration {
    double stage_conflict = 0.048;
    double decoded_weights_per_cycle = 7.1;
    double dense_pixel_cycles = 1.7;
    double round_trip_cycles = 9;
    double completion_cycles = 46;
    double transfer_setup_cycles = 15;
    double weights_ahead_bytes = 1400;
};
std::vector<OptionSpec> calibration_options();

struct Machine : Platform {
    /// How far the fetch of one core's scales runs ahead of their use. Assumed.
    static constexpr double scales_ahead_bytes = 256;

    explicit Machine(const Settings& settings);

    const Accelerator& accelerator;
    Calibration calibration;
    /// Reciprocals, which keep divisions out of a search's inner loop.
    double per_core = 1, cycles_per_weight = 0, per_weight_ahead = 0;
};

} // namespace carina::ethos_u::timing
