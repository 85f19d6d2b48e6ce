#include "compat/vela_flags.hpp"

#include "cli/parser.hpp"
#include "cli/pipeline_flags.hpp"
#include "cli/threads.hpp"
#include "host/log.hpp"
#include "host/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace carina::compat {
namespace {

using cli::Count;

struct IdleFlag {
    const char* name;
    const char* value;
    const char* why;
};

constexpr const char* no_log = "Carina keeps no such log";
constexpr const char* one_allocator = "Carina has one allocator";
constexpr const char* one_core = "Carina has one compiler core";

/// None of these changes what the compiled model computes or how it is run.
constexpr IdleFlag idle_flags[] = {
    {"--enable-debug-db", "", "`carina estimate` finds the layers in the compiled file itself"},
    {"--tensor-allocator", "NAME", one_allocator},
    {"--hillclimb-max-iterations", "N", one_allocator},
    {"--recursion-limit", "N", "Carina needs none"},
    {"--debug-force-legacy-core", "", one_core},
    {"--debug-force-regor", "", one_core},

    {"--disable-buffering", "", "weights are staged only where it saves time"},
    {"--timing", "", no_log},
    {"--verbose-packing", "", no_log},
    {"--verbose-tensor-purpose", "", no_log},
    {"--verbose-progress", "", no_log},
    {"--show-subgraph-io-summary", "", "`carina compile --report` lists inputs and outputs"},
};

/// A flag, and the stage of `carina compile --dump` that shows what it asks for.
constexpr std::pair<const char*, const char*> dump_flags[] = {
    {"--verbose-graph", "graph"},
    {"--verbose-quantization", "graph"},
    {"--verbose-operators", "workload"},
    {"--verbose-schedule", "schedule"},
    {"--verbose-tensor-format", "program"},
    {"--verbose-allocation", "program"},
    {"--verbose-high-level-command-stream", "program"},
    {"--verbose-register-command-stream", "binary"},
};

constexpr const char* softmax_range_flag = "--experimental-softmax-int16-neg-exp-range";

std::vector<cli::Flag> working_flags() {
    return {
        {"NETWORK", "FILE", "The .tflite or .tosa model to compile."},
        {"--accelerator-config", "NAME",
         "ethos-u55-32, -64, -128 or -256 (the default); ethos-u65-256 or -512; ethos-u85-128, "
         "-256, -512, -1024 or -2048."},
        {"--config", "FILE", "An .ini file, or the built-in Arm/vela.ini.", Count::Repeated},
        {"--system-config", "NAME", "A System_Config section of it."},
        {"--memory-mode", "NAME", "A Memory_Mode section of it."},
        {"--optimise", "GOAL", "Performance (the default) or Size."},
        {"--arena-cache-size", "BYTES",
         "The SRAM to aim for; with dedicated SRAM, the cache's hard limit."},
        {"--output-dir", "FOLDER", "Where the files go (default: output)."},
        {"--output-format", "NAME", "tflite (the default), or raw for an .npz archive."},
        {"--cop-format", "NAME", "The driver payload: COP1 (the default) or COP2."},
        {"--cpu-tensor-alignment", "BYTES", "A power of two from 16 (the default) to 4096."},
        {"--max-block-dependency", "N", "0 to 3, or on the U85 to 7. The default is the most."},
        {"--ignore-ops", "OP[,OP...]", "Leave these operators on the CPU.", Count::Repeated},
        {"--force-symmetric-int-weights", "", "Take the zero point of signed weights as 0."},
        {"--disable-cascading", "", "Run one layer after another."},
        {"--disable-chaining", "", "On the U85, form no chains."},
        {"--disable-fwd", "", "On the U85, never use the fast weight decoder."},
        {"--disable-ifm-reuse", "", "Never overwrite the model's inputs."},
        {"--show-cpu-operations", "", "List the CPU's operators, which is always done."},
        {"--verbose-performance", "", "Print the layers' figures, and write the per-layer CSV."},
        {"--verbose-cycle-estimate", "", "Print the cycles for each memory."},
        {"--verbose-weights", "", "Print the weights' sizes."},
        {"--verbose-config", "", "Print the memory system, as a board file."},
        {"--verbose-all", "", "Every --verbose flag."},
        {"--list-config-files", "", "Name the built-in configuration, and stop."},
        {"--list-configs", "FILE", "List the sections of a configuration, and stop."},
        {"--supported-ops-report", "", "Write SUPPORTED_OPS.md here, and stop."},
        {"--version", "", "Print the version, and stop."},
        {"--api-version", "", "The same."},
        {"--separate-io-regions", "", "Put the inputs in region 3, and the outputs in region 4."},
        {"--separate-persistent-region", "", "Put the variables in region 5."},
        {softmax_range_flag, "RANGE", "Only the default, 10, is supported."},
        {"--set", "KEY=VALUE", "Carina's own: override a pipeline key.", Count::Repeated},
        cli::input_shape_flag(),
        cli::jobs_flag(),
    };
}

cli::Command vela_command() {
    cli::Command command = cli::commands().at("vela");
    command.unparsed = false;
    command.flags = working_flags();
    for (const auto& [name, stage] : dump_flags) {
        command.flags.push_back({name, "", fmt::format("Print the {}.", stage)});
    }
    for (const IdleFlag& flag : idle_flags) {
        command.flags.push_back({flag.name, flag.value, fmt::format("No effect: {}.", flag.why)});
    }
    return command;
}

void spell_out(std::string& word, const std::vector<cli::Flag>& flags) {
    const std::string given = word.substr(0, word.find('='));
    if (!given.starts_with("--") || given == "--" || given == "--verbose") {
        return;
    }
    std::vector<std::string> matches;
    for (const cli::Flag& flag : flags) {
        if (flag.names == given) {
            return;
        }
        if (flag.names.starts_with(given)) {
            matches.push_back(flag.names);
        }
    }
    if (matches.size() > 1) {
        throw cli::UsageError(fmt::format("'{}' could be any of: {}", given, listed(matches)));
    }
    if (matches.size() == 1) {
        word = matches[0] + word.substr(given.size());
    }
}

size_t choice(const cli::Arguments& arguments, const std::string& flag,
              const std::vector<std::string>& names) {
    return flag_value(arguments.text(flag, names[0]), flag).choice(names);
}

std::vector<std::string> ignored_types(const cli::Arguments& arguments) {
    std::vector<std::string> types;
    for (std::string group : arguments.list("--ignore-ops")) {
        std::ranges::transform(group, group.begin(),
                               [](unsigned char c) { return std::toupper(c); });
        for (size_t at = 0; (at = group.find_first_not_of(", ", at)) != std::string::npos;) {
            types.push_back(group.substr(at, group.find_first_of(", ", at) - at));
            at += types.back().size();
        }
    }
    return types;
}

void refuse_unsupported(const cli::Arguments& arguments) {
    if (flag_value(arguments.text(softmax_range_flag, "10"), softmax_range_flag).number() != 10) {
        throw Error(fmt::format("{} is supported only at 10, the range of the reference kernel",
                                softmax_range_flag));
    }
}

} // namespace

AcceleratorName read_accelerator(const std::string& name) {
    const std::vector<std::string> names{"ethos-u55-32",   "ethos-u55-64",  "ethos-u55-128",
                                         "ethos-u55-256",  "ethos-u65-256", "ethos-u65-512",
                                         "ethos-u85-128",  "ethos-u85-256", "ethos-u85-512",
                                         "ethos-u85-1024", "ethos-u85-2048"};
    const std::string& found = names[flag_value(name, "--accelerator-config").choice(names)];
    return {found.substr(0, found.rfind('-')), std::stoi(found.substr(found.rfind('-') + 1))};
}

AcceleratorName accelerator_of(const cli::Arguments& arguments) {
    return read_accelerator(arguments.text("--accelerator-config", "ethos-u55-256"));
}

std::optional<cli::Arguments> parse_vela_flags(std::vector<std::string> words) {
    const cli::Command command = vela_command();
    std::for_each(words.begin(), std::ranges::find(words, "--"),
                  [&](std::string& word) { spell_out(word, command.flags); });
    std::optional<cli::Arguments> arguments = cli::parse(command, std::move(words));
    if (!arguments) {
        return arguments;
    }
    cli::set_verbosity(*arguments);
    refuse_unsupported(*arguments);
    for (const IdleFlag& flag : idle_flags) {
        if (arguments->has(flag.name)) {
            log::info(fmt::format("{} has no effect: {}", flag.name, flag.why));
        }
    }
    return arguments;
}

bool is_verbose(const cli::Arguments& arguments, const std::string& flag) {
    return arguments.has(flag) || arguments.has("--verbose-all");
}

std::vector<std::string> stages_to_dump(const cli::Arguments& arguments) {
    std::vector<std::string> stages;
    for (const auto& [flag, stage] : dump_flags) {
        if (is_verbose(arguments, flag)) {
            stages.emplace_back(stage);
        }
    }
    return stages;
}

bool wants_least_sram(const cli::Arguments& arguments) {
    return choice(arguments, "--optimise", {"Performance", "Size"}) == 1;
}

bool wants_raw_output(const cli::Arguments& arguments) {
    return choice(arguments, "--output-format", {"tflite", "raw"}) == 1;
}

PipelineRequest pipeline_request(const cli::Arguments& arguments, bool least_sram) {
    const auto [family, macs] = accelerator_of(arguments);
    PipelineRequest request{.pipeline = arguments.has("--disable-cascading") ? "greedy"
                                        : least_sram                         ? "size"
                                                                             : "speed"};
    request.overrides = {{"architecture.use", family}, {"architecture.macs", std::to_string(macs)}};
    const auto pass_on = [&](const std::string& flag, const char* key, const std::string& value) {
        if (arguments.has(flag)) {
            request.overrides.push_back({key, value, flag});
        }
    };
    pass_on("--separate-io-regions", "memory.separate_io", "true");
    pass_on("--separate-io-regions", "encoder.payload", "cop2");
    pass_on("--separate-persistent-region", "memory.separate_state", "true");
    for (const auto& [flag, key] : {std::pair("--cop-format", "encoder.payload"),
                                    {"--max-block-dependency", "encoder.max_block_dependency"},
                                    {"--cpu-tensor-alignment", "memory.cpu_alignment"}}) {
        pass_on(flag, key, yaml_scalar(arguments.text(flag)));
    }
    std::vector<std::string> ignored = ignored_types(arguments);
    std::ranges::transform(ignored, ignored.begin(), yaml_scalar);
    pass_on("--ignore-ops", "architecture.cpu_operators", fmt::format("[{}]", listed(ignored)));
    if (family == "ethos-u85") {
        pass_on("--disable-chaining", "architecture.chains", "false");
        pass_on("--disable-fwd", "architecture.fast_weights", "false");
    }
    pass_on("--disable-ifm-reuse", "memory.keep_inputs", "true");
    std::ranges::move(cli::pipeline_request(arguments).overrides,
                      std::back_inserter(request.overrides));
    return request;
}

} // namespace carina::compat
