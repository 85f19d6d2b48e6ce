// The timing models on jobs and traces small enough to work out by hand. The chip is a U55-128.
#include "ethos_u/timing/block_walker.hpp"
#include "ethos_u55_u65/components.hpp"
#include "ethos_u55_u65/timing/block_pricer.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace carina::ethos_u::timing {
namespace {

const Port sram{"sram", 1, 32, 32, 32, 8, 8};
const Port flash{"off-chip-flash", 0.125, 128, 64, 0, 2, 0}; // A byte a cycle.
const Port ideal{"sram", 2};

Settings settings_for(Port near, Port far, MemoryMode mode = MemoryMode::SharedSram) {
    Settings settings{.target = {chip_of(accelerators()[2]), {1, {near, far}, mode}}};
    for (const OptionSpec& option : calibration_options()) {
        settings.options.values.emplace_back(option.name, option.default_value);
    }
    return settings;
}

std::unique_ptr<PerformanceModel> make(std::string_view name,
                                       const Settings& settings = settings_for(sram, flash)) {
    Registry registry;
    register_models(registry);
    const auto component = std::ranges::find(registry.components, name, &Component::name);
    return std::get<Factory<PerformanceModel>>(component->make)(settings);
}

Access map(int h, int w, int c, Layout layout = Layout::Bricks) {
    return {.layout = layout,
            .shape = {1, h, w, c},
            .stride_y = int64_t{w} * (layout == Layout::Bricks ? round_up(c, 16) : c),
            .stride_x = layout == Layout::Bricks ? 16 : c};
}

/// With SAME padding, a byte a weight, and its constants in SRAM.
Job convolution(int size, int from, int to, int kernel, Block block) {
    return {.kernel = {.height = kernel,
                       .width = kernel,
                       .pad_top = kernel / 2,
                       .pad_left = kernel / 2},
            .input = map(size, size, from),
            .output = map(size, size, to),
            .block = block,
            .weight_memory = Memory::Arena,
            .scale_memory = Memory::Arena,
            .weight_bytes = int64_t{kernel} * kernel * from * to,
            .scale_bytes = int64_t{10} * to};
}

Job addition(int size, int depth) {
    const Access all = map(size, size, depth);
    return {.kind = TaskKind::Add, .input = all, .output = all, .second = all, .block = {4, 8, 16}};
}

double read(const Traffic& traffic, Memory memory, Purpose purpose) {
    return traffic.read[index_of(memory)][index_of(purpose)];
}

double charged(const Timing& timing, Cause cause) {
    double cycles = 0;
    for (const EventTime& event : timing.events) {
        cycles += event.cycles[index_of(cause)];
    }
    return cycles;
}

class BothModels : public testing::TestWithParam<const char*> {
protected:
    std::unique_ptr<PerformanceModel> model = make(GetParam());
    /// From the arrival of the first command.
    [[nodiscard]] double cycles(const Trace& trace) const {
        return model->time(trace).cycles - model->time({{Wait{}}}).cycles;
    }
};
INSTANTIATE_TEST_SUITE_P(, BothModels, testing::Values("analytic", "timeline"));

TEST_P(BothModels, ALargeConvolutionRunsNearThePeakRate) {
    const Job job = convolution(32, 64, 64, 3, {8, 8, 16});
    const double peak = static_cast<double>(useful_operations(job)) / 128;
    const Cost cost = model->cost(job);
    EXPECT_EQ(cost.cause, Cause::Mac);
    EXPECT_GT(cost.cycles, peak);
    EXPECT_LT(cost.cycles, peak * 1.02);
}

TEST_P(BothModels, EdgeBlocksCostOnlyTheirOwnMicroBlocks) {
    const double whole = model->cost(convolution(32, 64, 16, 3, {8, 8, 16})).cycles;
    EXPECT_NEAR(model->cost(convolution(30, 64, 16, 3, {8, 8, 16})).cycles / whole, 900 / 1024.0,
                0.005);
    EXPECT_NEAR(model->cost(convolution(32, 64, 24, 3, {8, 8, 16})).cycles / whole, 1.5, 0.02);
}

TEST_P(BothModels, TheDecoderPacesAFullyConnectedLayer) {
    Job job = convolution(1, 1024, 256, 1, {1, 2, 64});
    job.weight_bytes /= 2;
    const Cost cost = model->cost(job);
    EXPECT_EQ(cost.cause, Cause::WeightDecode);
    EXPECT_NEAR(cost.cycles, 1024 * 256 / 7.1, 400);
}

TEST_P(BothModels, PartKernelFirstPaysForEightChannelsAndDepthFirstForThirtyTwo) {
    const double depth_first = model->cost(convolution(32, 8, 16, 4, {8, 8, 16, 0})).cycles;
    EXPECT_NEAR(depth_first / model->cost(convolution(32, 8, 16, 4, {8, 8, 16, 1})).cycles, 4, 0.3);
}

TEST_P(BothModels, WeightsAreReadAgainAtEveryPositionFromWhereTheyLie) {
    Job job = convolution(16, 64, 64, 3, {4, 4, 32});
    const Cost near = model->cost(job);
    EXPECT_DOUBLE_EQ(read(model->traffic(job), Memory::Arena, Purpose::Weights),
                     16.0 * job.weight_bytes);
    EXPECT_EQ(near.port_cycles[1], 0);

    job.weight_memory = Memory::Constants;
    const Cost far = model->cost(job);
    EXPECT_EQ(read(model->traffic(job), Memory::Arena, Purpose::Weights), 0);
    EXPECT_DOUBLE_EQ(read(model->traffic(job), Memory::Arena, Purpose::Scales),
                     16.0 * job.scale_bytes);
    EXPECT_EQ(far.cause, Cause::WeightFetch);
    EXPECT_NEAR(far.port_cycles[1], 16.0 * job.weight_bytes, 1);
    EXPECT_NEAR(far.cycles / far.port_cycles[1], 1, 0.01);
    EXPECT_NEAR(near.port_cycles[0] - far.port_cycles[0], 2.0 * job.weight_bytes, 1);
}

TEST_P(BothModels, AnInputOfTwoSlicesIsReadOnceForAllDepthBlocks) {
    const auto input = [&](int from) {
        return read(model->traffic(convolution(8, from, 48, 1, {8, 8, 16})), Memory::Arena,
                    Purpose::FeatureMap);
    };
    EXPECT_EQ(input(64), 8 * 8 * 64);
    EXPECT_EQ(input(96), 8 * 8 * 96 * 3);
}

TEST_P(BothModels, HalosAreReadAndPaddingIsNot) {
    EXPECT_EQ(read(model->traffic(convolution(16, 16, 16, 3, {8, 8, 16})), Memory::Arena,
                   Purpose::FeatureMap),
              4 * 9 * 9 * 16);
}

TEST_P(BothModels, BricksMoveWholeAndDenseMapsMoveBeats) {
    Job job = addition(32, 4);
    EXPECT_EQ(read(model->traffic(job), Memory::Arena, Purpose::FeatureMap), 32 * 32 * (16 + 16));
    job.second = map(32, 32, 4, Layout::Dense);
    EXPECT_EQ(read(model->traffic(job), Memory::Arena, Purpose::FeatureMap), 32 * 32 * (16 + 4));
}

TEST_P(BothModels, ShortBurstsAreSlow) {
    Job job = addition(32, 64);
    const double bricks = model->cost(job).cycles;
    job.input = *(job.second = map(32, 32, 64, Layout::Dense));
    // A run is two beats, of which eight are in flight for 32 + 2 cycles.
    EXPECT_NEAR(model->cost(job).port_cycles[0], 2 * 32 * 32 * 4 * 34 / 8.0, 150);
    EXPECT_GE(model->cost(job).cycles, bricks);
}

TEST_P(BothModels, WithoutStatedLimitsABurstCostsTheBoardsBurstLength) {
    Job job = addition(32, 64);
    job.input = job.output = *(job.second = map(32, 32, 64, Layout::Dense));
    const auto on = [&](int burst_bytes) {
        return make(GetParam(), settings_for({"sram", 1, burst_bytes, 16, 16}, flash))
            ->cost(job)
            .port_cycles[0];
    };
    EXPECT_NEAR(on(32) / on(8), 2, 0.01);
}

TEST_P(BothModels, EachOperandIsPricedInItsOwnMemory) {
    const auto dedicated =
        make(GetParam(), settings_for(sram, {"dram", 0.0625}, MemoryMode::DedicatedSram));
    Job cached = addition(32, 16);
    cached.input.memory = cached.second->memory = cached.output.memory = Memory::Cache;
    ASSERT_EQ(dedicated->cost(cached).port_cycles[1], 0);
    for (int moved = 0; moved < 3; ++moved) {
        Job job = cached;
        std::array{&job.input, &*job.second, &job.output}[moved]->memory = Memory::Arena;
        const Cost cost = dedicated->cost(job);
        EXPECT_NEAR(cost.port_cycles[1], 2 * 32 * 32 * 16, 1024) << moved;
        EXPECT_GT(cost.cycles, dedicated->cost(cached).cycles * 1.1) << moved;
    }
}

TEST_P(BothModels, ABroadcastOperandIsReadAtItsOwnSizeForEachBlock) {
    Job job = addition(32, 16);
    job.second = map(1, 1, 16, Layout::Dense);
    job.second->memory = Memory::Constants;
    EXPECT_EQ(read(model->traffic(job), Memory::Constants, Purpose::FeatureMap), 8 * 4 * 16);
}

TEST_P(BothModels, BlockDependencyHidesTheFillAndDrainUnlessTheBuffersCollide) {
    Job job = convolution(16, 32, 16, 3, {8, 8, 16});
    job.input_buffers_end = 10;
    job.accumulators_start = 14;
    Job next = job;
    const double drained = cycles({{job}, {next}});
    next.overlap_blocks = 2;
    EXPECT_LT(cycles({{job}, {next}}), drained - 500); // The output stage alone takes 512.
    next.input_buffers_end = next.accumulators_start = 16;
    EXPECT_DOUBLE_EQ(cycles({{job}, {next}}), drained);
}

TEST_P(BothModels, ATransferHidesBehindJobsUntilItsWait) {
    const Job job = convolution(16, 64, 16, 3, {8, 8, 16});
    const Transfer weights{.size_bytes = 30000};
    const Wait wait{.for_transfers = true};
    const double one = cycles({{job}});
    const double transfer = cycles({{weights}});
    EXPECT_DOUBLE_EQ(transfer, 15 + (64 + 9) + 30000 + (32 + 9));
    EXPECT_NEAR(cycles({{weights}, {wait}, {job}}), transfer + one, 1);
    EXPECT_NEAR(cycles({{weights}, {job}, {wait}, {job}}), transfer + one, 1);
    EXPECT_NEAR(cycles({{weights}, {job}, {job}, {wait}, {job}}), 3 * one, 1);
    EXPECT_NEAR(charged(model->time({{weights}, {wait}, {job}}), Cause::TransferWait), transfer, 1);
}

TEST_P(BothModels, ATableLoadsBesideTheJobBefore) {
    const Job job = convolution(16, 64, 16, 3, {8, 8, 16});
    const Timing timing = model->time(
        {{job}, {Transfer{.to = Memory::Internal, .size_bytes = 256}}, {Wait{true, 0}}, {job}});
    EXPECT_NEAR(timing.cycles, model->time({{job}, {job}}).cycles, 1);
    EXPECT_EQ(read(timing.events[1].traffic, Memory::Constants, Purpose::Tables), 256);
}

TEST_P(BothModels, ASecondTransferBlocksTheJobsBehindIt) {
    const Job job = convolution(16, 64, 16, 3, {8, 8, 16});
    const Transfer weights{.size_bytes = 5000};
    EXPECT_NEAR(cycles({{weights}, {weights}, {job}}), cycles({{weights}}) + cycles({{job}}), 1);
}

TEST_P(BothModels, AJobAndATransferShareTheFlash) {
    Job job = convolution(1, 256, 128, 1, {1, 2, 16});
    job.weight_memory = Memory::Constants;
    EXPECT_NEAR(cycles({{Transfer{.size_bytes = 20000}}, {job}}), 256 * 128 + 20000, 400);
}

TEST_P(BothModels, CommandsFromSlowFlashPaceSmallJobs) {
    const Timing timing = model->time(Trace(200, {addition(1, 16), 400}));
    EXPECT_NEAR(timing.cycles, 200 * 400, 400);
    EXPECT_GT(charged(timing, Cause::CommandFetch), timing.cycles / 3);
}

Job random_job(std::mt19937& random) {
    const auto pick = [&](int low, int high) {
        return low + static_cast<int>(random() % (high - low + 1));
    };
    Job job = convolution(pick(1, 20), pick(1, 100), pick(1, 70), pick(1, 10),
                          {pick(1, 8), 2 * pick(1, 4), 16 * pick(1, 2), pick(0, 1)});
    job.kind =
        std::array{TaskKind::Convolution, TaskKind::Depthwise, TaskKind::MaxPool}[pick(0, 2)];
    if (job.kind != TaskKind::Convolution) {
        job.input = job.output;
        job.weight_bytes = job.kind == TaskKind::Depthwise ? job.output.shape.c * 9 : 0;
    }
    job.weight_memory = pick(0, 3) == 0 ? Memory::Constants : Memory::Arena;
    job.overlap_blocks = pick(0, 3);
    return job;
}

TEST_P(BothModels, EveryCycleOfARandomTraceHasACause) {
    std::mt19937 random(1);
    Trace trace;
    for (int event = 0; event < 600; ++event) {
        const auto bytes = static_cast<int>(4 + 4 * (random() % 40));
        switch (random() % 4) {
        case 0:
            trace.push_back(
                {Transfer{.size_bytes = 16 * static_cast<int64_t>(random() % 900)}, bytes});
            break;
        case 1:
            trace.push_back({Wait{random() % 2 == 0, static_cast<int>(random() % 2)}, bytes});
            break;
        default: trace.push_back({random_job(random), bytes});
        }
    }
    const Timing timing = model->time(trace);
    double sum = 0;
    for (const EventTime& event : timing.events) {
        EXPECT_GE(std::ranges::min(event.cycles), -1e-3);
        EXPECT_LE(event.start, event.end);
        sum = std::accumulate(event.cycles.begin(), event.cycles.end(), sum);
    }
    EXPECT_NEAR(sum, timing.cycles, 1);
}

/// A job's steps, one block at a time.
double body_the_slow_way(const Machine& machine, const Job& job) {
    const BlockPricer pricer(machine, job);
    double cycles = 0;
    BlockCost before;
    for (int row = 0; row < pricer.axis_y().blocks(); ++row) {
        for (int column = 0; column < pricer.axis_x().blocks(); ++column) {
            for (int channel = 0; channel < job.output.shape.c; channel += job.block.depth) {
                const Extent y = pricer.axis_y().extent(row);
                const Extent x = pricer.axis_x().extent(column);
                const int depth = std::min(job.block.depth, job.output.shape.c - channel);
                const bool kept = channel > 0 && pricer.keeps_input();
                const BlockCost block =
                    pricer.price(y, x, depth, kept ? Fetch{} : pricer.fetch(y, x, depth));
                cycles +=
                    step_cycles(machine, block.front(), before.back(), pricer.load(block, before));
                before = block;
            }
        }
    }
    return cycles;
}

TEST(Timeline, ClassesOfBlocksAddUpToTheBlocksOneByOne) {
    const Machine machine(settings_for(sram, flash));
    std::mt19937 random(2);
    for (int trial = 0; trial < 300; ++trial) {
        const Job job = random_job(random);
        EXPECT_NEAR(profile_of<BlockPricer>(machine, job).body / body_the_slow_way(machine, job), 1,
                    1e-9)
            << trial;
    }
}

TEST(Analytic, AgreesWithTheTimelineOnRandomJobs) {
    for (const Settings& settings : {settings_for(sram, flash), settings_for(ideal, ideal)}) {
        const auto analytic = make("analytic", settings);
        const auto timeline = make("timeline", settings);
        const double first_command = timeline->time({{Wait{}}}).cycles;
        std::mt19937 random(3);
        double sum = 0;
        constexpr int trials = 300;
        for (int trial = 0; trial < trials; ++trial) {
            Job job = random_job(random);
            job.overlap_blocks = 0;
            const double error =
                analytic->cost(job).cycles / (timeline->time({{job}}).cycles - first_command) - 1;
            EXPECT_LT(std::abs(error), 0.15) << trial;
            sum += std::abs(error);
        }
        EXPECT_LT(sum / trials, 0.03);
    }
}

} // namespace
} // namespace carina::ethos_u::timing
