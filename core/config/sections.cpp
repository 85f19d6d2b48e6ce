#include "config/sections.hpp"

#include "host/names.hpp"
#include <fmt/core.h>

namespace carina {
namespace {

using namespace std::string_literals;

OptionSpec count(std::string name, std::string help) {
    return {std::move(name), int64_t{0}, std::move(help), {}, 0, 65536};
}

void check_range(const Node& node, const OptionSpec& spec, double value) {
    if (spec.minimum && value < *spec.minimum) {
        node.expected(fmt::format("at least {}", *spec.minimum));
    }
    if (spec.maximum && value > *spec.maximum) {
        node.expected(fmt::format("at most {}", *spec.maximum));
    }
}

std::string read_word(const Node& node, const OptionSpec& spec) {
    return spec.choices.empty() ? node.text() : spec.choices[node.choice(spec.choices)];
}

OptionValue read_value(const Node& node, const OptionSpec& spec) {
    if (std::holds_alternative<bool>(spec.default_value)) {
        return node.flag();
    }
    if (std::holds_alternative<std::vector<std::string>>(spec.default_value)) {
        if (node.form == Node::Form::Scalar) { // One word stands for a list of one.
            return std::vector{read_word(node, spec)};
        }
        std::vector<std::string> words;
        for (const Node& item : node.items()) {
            words.push_back(read_word(item, spec));
        }
        return words;
    }
    std::string word = read_word(node, spec);
    if (std::holds_alternative<std::string>(spec.default_value)) {
        return word;
    }
    check_range(node, spec, node.number());
    return std::holds_alternative<double>(spec.default_value) ? OptionValue(node.number())
                                                              : OptionValue(node.integer());
}

} // namespace

const std::vector<Runtime>& known_runtimes() {
    static const std::vector<Runtime> runtimes{
        {},
        {.name = "tflite-micro-2209", .places_state = false, .places_subgraphs = false},
        {.name = "litert-delegate", .shares_arena = false, .keeps_state = false},
        {.name = "driver", .has_cpu = false}};
    return runtimes;
}

std::vector<std::string> runtime_names() {
    std::vector<std::string> names;
    for (const Runtime& runtime : known_runtimes()) {
        names.push_back(runtime.name);
    }
    return names;
}

const Section& root_section() {
    static const Section section{
        {{"version", pipeline_version, "The version of this file format.", {"1"}},
         {"extends", ""s, "A shipped name, or a path relative to this file, to start from."},
         {"description", ""s, "One line on what the file is for."},
         {"plugins", std::vector<std::string>{},
          "Shared libraries to load, relative to this file. They run as trusted code."},
         {"proven_only", false,
          "Lower and encode only in ways that Vela's command streams show, whatever that costs."},
         {"input_shapes", std::vector<std::string>{},
          "Sizes for inputs with free axes: 1x96x96x3 for each in turn, or NAME=1x96x96x3."},
         {"output_format", ""s,
          "tflite, or npz for raw output. By default, TFLite compiles to tflite and TOSA to npz."},
         {"clock", "500 MHz"s, "The NPU's clock."},
         {"runtime", Runtime{}.name,
          "What runs the model on the board: TFLite Micro, its release of September 2022, LiteRT "
          "on Linux with a delegate, or the driver alone.",
          runtime_names()}},
        {"passes", "architecture", "memory", "limits", "scheduler", "performance", "encoder",
         "exporters"}};
    return section;
}

const Section& memory_section() {
    static const Section section{
        {{"mode", "shared-sram"s,
          "What lies in SRAM: everything, the arena, or only a cache of the NPU's own.",
          names_of<MemoryMode>(memory_mode_count)},
         {"sram_size", "none"s,
          "The board's SRAM. With dedicated SRAM it is the default budget; otherwise exceeding "
          "it gives a warning."},
         {"sram_budget", "none"s,
          "A hard limit on the arena (with dedicated SRAM, on the cache), such as 384 KiB."},
         {"keep_inputs", false,
          "Never overwrite the model's inputs. With separate_io, that is the default."},
         {"always_plan", false, "Plan the arena of a model that has nothing for the NPU, too."},
         {"separate_io", false,
          "Keep the inputs and the outputs outside the arena, at addresses that the firmware "
          "gives."},
         {"separate_state", false, "Keep the model's state outside the arena too."},
         {"resident", "none"s,
          "So much SRAM keeps constants between inferences: a size, or auto for what sram_size has "
          "left."},
         {"resident_commands",
          "auto"s,
          "Whether the commands are among them.",
          {"auto", "always", "never"}},
         {"cpu_alignment",
          int64_t{16},
          "The alignment in bytes of the tensors that the CPU sees.",
          {"16", "32", "64", "128", "256", "512", "1024", "2048", "4096"}}},
        {"axi0", "axi1", "banks"}};
    return section;
}

const Section& port_section() {
    static const Section section{
        {{"kind",
          "sram"s,
          "The memory behind the port.",
          {"sram", "dram", "on-chip-flash", "off-chip-flash"}},
         {"clock_scale", 1.0, "Beats for each cycle of the NPU.", {}, 1e-6, 1024},
         {"bandwidth", ""s, "Instead of clock_scale: such as 400 MB/s."},
         count("burst_bytes", "The length of a burst; 0 if not known."),
         {"read_latency", "0"s, "In cycles of the NPU, or a time such as 80 ns."},
         {"write_latency", "0"s, "Likewise."},
         count("max_reads", "Read bursts in flight at once; 0 if not known."),
         count("max_writes", "Write bursts in flight at once; 0 if not known."),
         {"count",
          int64_t{1},
          "Ports side by side, on a chip that has several; clock_scale is of them all.",
          {},
          1,
          4},
         {"pause_cycles", "0"s,
          "How long the memory stands still in each period, in cycles or as a time."},
         {"pause_period", "0"s, "That period; 0 for none."}},
        {}};
    return section;
}

const Section& bank_section() {
    static const Section section = [] {
        Section bank = port_section();
        bank.options[0] = {"size", ""s, "The bank's size, such as 256 KiB."};
        return bank;
    }();
    return section;
}

const Section& limits_section() {
    static const Section section{
        {{"time", "none"s, "The NPU's modelled time for one inference, such as 20 ms."},
         {"flash", "none"s, "The size of the compiled model."},
         {"cpu_operators", "none"s, "The number of operators on the CPU."},
         {"arena", "none"s, "The whole arena, with the runtime's share."}},
        {}};
    return section;
}

std::vector<std::string> keys_of(const Section& section) {
    std::vector<std::string> keys;
    for (const OptionSpec& spec : section.options) {
        keys.push_back(spec.name);
    }
    keys.insert(keys.end(), section.other_keys.begin(), section.other_keys.end());
    return keys;
}

Options read_options(const Node& map, const Section& section) {
    map.allow_keys(keys_of(section));
    Options options;
    for (const OptionSpec& spec : section.options) {
        const Node* node = map.find(spec.name);
        options.values.emplace_back(spec.name,
                                    node != nullptr ? read_value(*node, spec) : spec.default_value);
    }
    return options;
}

} // namespace carina
