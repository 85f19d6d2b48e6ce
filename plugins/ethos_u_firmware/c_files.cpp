// The C sources that run models through Arm's driver alone, and their self-test.
#include "c_memories.hpp"
#include "c_text.hpp"
#include "ethos_u/command_format.hpp"
#include "reporting/layers.hpp"

#include <carina/error.hpp>
#include <carina/inference.hpp>

#include <fmt/core.h>

namespace carina::firmware {
namespace {

namespace region = ethos_u::region;

// The driver's own hooks for the cache do nothing unless the board defines them, and their
// arguments differ between releases. So the sources do not count on them.
constexpr std::string_view source_layout = R"({banner}#include "{name}.h"

#include "ethosu_driver.h"

#include <string.h>

#ifndef CARINA_ALIGNED
#define CARINA_ALIGNED(bytes) __attribute__((aligned(bytes)))
#endif
#ifndef CARINA_MODEL_ATTRIBUTE
#define CARINA_MODEL_ATTRIBUTE
#endif

// Cleans and invalidates those bytes in the CPU's data cache. Define it as your system's function
// if this code is not privileged, or the cache is not the core's own; or as nothing, if there is none.
#ifndef CARINA_FLUSH_CACHE
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 2
static void flush_cache(const void* start, size_t bytes) {{
    volatile uint32_t* const clean_and_invalidate = (volatile uint32_t*)0xE000EF70; // DCCIMVAC
    uintptr_t line = (uintptr_t)start & ~(uintptr_t)31;
    __asm__ volatile("dsb" ::: "memory");
    for (; line < (uintptr_t)start + bytes; line += 32) {{
        *clean_and_invalidate = line;
    }}
    __asm__ volatile("dsb\n\tisb" ::: "memory");
}}
#define CARINA_FLUSH_CACHE(start, bytes) flush_cache(start, bytes)
#else
#define CARINA_FLUSH_CACHE(start, bytes)
#endif
#endif
{arrays}
// `changing` has a bit for each base address whose bytes the CPU or the NPU writes.
static void flush(const uint64_t* bases, const size_t* sizes, unsigned changing) {{
    for (; changing != 0; changing >>= 1, ++bases, ++sizes) {{
        if (changing & 1) {{
            CARINA_FLUSH_CACHE((void*)(uintptr_t)*bases, *sizes);
        }}
    }}
}}

static int run(const uint8_t* commands, int command_bytes, uint64_t* bases, const size_t* sizes,
               int count, unsigned changing) {{
    struct ethosu_driver* driver = ethosu_reserve_driver();
    int status = -1;
    if (driver) {{
        flush(bases, sizes, changing);
        status = ethosu_invoke_v3(driver, commands, command_bytes, bases, sizes, count, NULL);
        flush(bases, sizes, changing);
        ethosu_release_driver(driver);
    }}
    return status == 0 ? CARINA_OK : CARINA_NPU_FAILED;
}}
{models})";

constexpr std::string_view array_layout = R"(
#ifndef CARINA_{KEY}_ATTRIBUTE
#define CARINA_{KEY}_ATTRIBUTE
#endif
uint8_t {name}[{NAME}_BYTES] CARINA_ALIGNED({alignment}) CARINA_{KEY}_ATTRIBUTE;
)";

constexpr std::string_view model_layout = R"(
{constants}static uint8_t {name}_is_ready;

void {name}_reset(void) {{
{resets}}}

void {name}_init(void) {{
{copies}    {name}_reset();
    {name}_is_ready = 1;
}}

int {name}_invoke({parameters}) {{
    static const size_t sizes[] = {{{sizes}}};
    uint64_t bases[{count}];
    if (!{name}_is_ready) {{
        return CARINA_NOT_INITIALISED;
    }}
{checks}{bases}    return run({commands}, {command_bytes}, bases, sizes, {count}, {changing:#x}u);
}}
)";

constexpr std::string_view self_test_start = R"({}#include "{}.h"

#include <string.h>

static long differences(const void* found, const uint8_t* expected, size_t bytes) {{
    long count = 0;
    while (bytes-- != 0) {{
        count += ((const uint8_t*)found)[bytes] != expected[bytes];
    }}
    return count;
}}
)";

constexpr std::string_view self_test_layout = R"(
long {name}_self_test({parameters}) {{
{arrays}    long result;
    {name}_reset();
{copies}    result = {name}_invoke({arguments});
    if (result == CARINA_OK) {{
{comparisons}    }}
    {name}_reset();
    return result;
}}
)";

void require_one_call(const Model& model) {
    const Compilation& compilation = model.compilation;
    if (!compilation.workload.fallbacks.empty()) {
        throw Error(fmt::format(
            "the C sources need a model that is wholly on the NPU, and these of '{}' are on the "
            "CPU:\n{}",
            compilation.model_name,
            reporting::fallback_lines(compilation.graph, compilation.workload.fallbacks)));
    }
    const Graph& graph = model.graph();
    for (const auto& [ids, use] :
         {std::pair(&graph.inputs, RegionUse::Inputs), {&graph.outputs, RegionUse::Outputs}}) {
        for (const TensorId id : *ids) {
            const Tensor& tensor = graph.tensors[id];
            if (!tensor.arena_offset || compilation.binary.calls.size() != 1 ||
                (has_separate_io(model) &&
                 address_in(compilation.binary.calls[0], *tensor.arena_offset).region !=
                     model.memory().region_for(use))) {
                throw Error(fmt::format(
                    "the C sources have no place for '{}': it is empty or constant, or with "
                    "separate inputs and outputs it is two of input, output and state",
                    tensor.name));
            }
        }
    }
}

/// The text of one model's part of the source file.
class ModelWriter {
public:
    ModelWriter(const Sources& sources, const Model& model, const Memories& memories)
        : sources_(sources), model_(model), memories_(memories),
          call_(model.compilation.binary.calls.front()) {}

    std::string text() && {
        using fmt::arg;
        std::string commands = constant("commands", call_.payload);
        const Program& program = model_.compilation.program;
        bases_ = {{constant("constants", call_.constants), std::ssize(call_.constants.span())}};
        set_base(region::arena, memories_.start_of(model_, 0), program.arena_bytes);
        set_base(region::cache, memories_.name_of("cache"), program.cache_bytes);
        for (int number = 1; number < std::ssize(call_.regions); ++number) {
            if (const CallRegion& at = call_.regions[number];
                at.constants.empty() && at.size_bytes > 0) {
                set_base(region::of_host(number), memories_.start_of(model_, number),
                         at.size_bytes);
            }
        }
        for (const auto& [bytes, offset, base_address] : resident_parts(model_.compilation)) {
            const std::string copy = fmt::format("{} + {}", memories_.name_of("resident"),
                                                 memories_.resident_offset(model_) + offset);
            copies_ += fmt::format(
                "    memcpy({0}, {1}, {2});\n    CARINA_FLUSH_CACHE({0}, {2});\n", copy,
                base_address < 0 ? commands : constant("resident_constants", bytes), bytes.size());
            if (base_address < 0) {
                commands = copy;
            } else {
                set_base(base_address, copy, std::ssize(bytes.span()));
                changing_ &= ~(1U << base_address);
            }
        }
        std::string sizes;
        std::string bases;
        for (size_t i = 0; i < bases_.size(); ++i) {
            sizes += fmt::format("{}{}", i == 0 ? "" : ", ", bases_[i].second);
            bases += fmt::format("    bases[{}] = (uintptr_t)({});\n", i, bases_[i].first);
        }
        const std::string resets = state_resets();
        const std::string checks =
            !has_separate_io(model_)
                ? ""
                : fmt::format("    if (((uintptr_t)inputs | (uintptr_t)outputs) % {} != 0) {{\n    "
                              "    return CARINA_MISALIGNED;\n    }}\n",
                              sources_.alignment());
        return fmt::format(model_layout, arg("name", model_.name), arg("constants", constants_),
                           arg("resets", resets), arg("copies", copies_),
                           arg("parameters", invoke_parameters(model_)), arg("sizes", sizes),
                           arg("count", bases_.size()), arg("checks", checks), arg("bases", bases),
                           arg("commands", commands), arg("command_bytes", call_.payload.size()),
                           arg("changing", changing_));
    }

private:
    /// Defines it, and gives its name.
    std::string constant(std::string_view key, const Bytes& bytes) {
        std::string name = fmt::format("{}_{}", model_.name, key);
        constants_ += fmt::format(
            "static const uint8_t {}[] CARINA_ALIGNED(32) CARINA_MODEL_ATTRIBUTE = {{{}}};\n", name,
            byte_list(bytes.span()));
        return name;
    }

    /// The driver wants an aligned address even where there are no bytes.
    void set_base(int number, const std::string& start, int64_t size_bytes) {
        bases_.resize(std::max<size_t>(bases_.size(), number + 1),
                      {memories_.start_of(model_, 0), 0});
        if (size_bytes > 0) {
            bases_[number] = {start, size_bytes};
            changing_ |= 1U << number;
        }
    }

    std::string state_resets() {
        std::string text;
        for (const TensorId id : model_.graph().tensors.ids()) {
            const Tensor& tensor = model_.graph().tensors[id];
            if (!tensor.variable || !tensor.arena_offset) {
                continue;
            }
            const bool fills = tensor.first_value.empty();
            text += fmt::format(
                "    {}({}, {}, {});\n", fills ? "memset" : "memcpy",
                memories_.address_of(model_, tensor),
                fills ? std::to_string(reset_byte(tensor))
                      : constant(fmt::format("first_value_{}", index_of(id)), tensor.first_value),
                tensor.size_bytes());
        }
        return text;
    }

    const Sources& sources_;
    const Model& model_;
    const Memories& memories_;
    const Call& call_;
    std::string constants_, copies_;
    std::vector<std::pair<std::string, int64_t>> bases_;
    unsigned changing_ = 0;
};

std::string self_test(const Model& model, const Sample& sample) {
    using fmt::arg;
    const bool apart = has_separate_io(model);
    std::string arrays;
    std::string copies;
    std::string comparisons;
    for (size_t i = 0; i < sample.inputs.size(); ++i) {
        arrays += fmt::format("    static const uint8_t input_{}[] = {{{}}};\n", i,
                              byte_list(sample.inputs[i].span()));
        copies += fmt::format("    memcpy({0}_input_{1}({2}), input_{1}, sizeof input_{1});\n",
                              model.name, i, apart ? "inputs" : "");
    }
    for (size_t i = 0; i < sample.outputs.size(); ++i) {
        arrays += fmt::format("    static const uint8_t output_{}[] = {{{}}};\n", i,
                              byte_list(sample.outputs[i].span()));
        comparisons += fmt::format(
            "        result += differences({0}_output_{1}({2}), output_{1}, sizeof output_{1});\n",
            model.name, i, apart ? "outputs" : "");
    }
    return fmt::format(self_test_layout, arg("name", model.name),
                       arg("parameters", apart ? "void* inputs, void* outputs" : "void"),
                       arg("arrays", arrays), arg("copies", copies),
                       arg("arguments", apart ? "inputs, outputs" : ""),
                       arg("comparisons", comparisons));
}

} // namespace

std::vector<OutputFile> c_files(const Sources& sources) {
    using fmt::arg;
    std::ranges::for_each(sources.models, require_one_call);
    const Memories memories(sources);
    std::string arrays;
    for (const Array& array : memories.arrays()) {
        const std::string name = memories.name_of(array.key);
        arrays += fmt::format(array_layout, arg("KEY", upper_case(array.key)), arg("name", name),
                              arg("NAME", upper_case(name)), arg("alignment", sources.alignment()));
    }
    std::string models;
    std::string tests;
    for (const Model& model : sources.models) {
        models += ModelWriter(sources, model, memories).text();
        tests += model.sample ? self_test(model, *model.sample) : "";
    }
    std::vector<OutputFile> files{
        sources.file(".h", c_header(sources, memories)),
        sources.file(".c", fmt::format(source_layout, arg("banner", sources.banner()),
                                       arg("name", sources.name), arg("arrays", arrays),
                                       arg("models", models)))};
    if (!tests.empty()) {
        files.push_back(sources.file(
            "_self_test.c", fmt::format(self_test_start, sources.banner(), sources.name) + tests));
    }
    return files;
}

} // namespace carina::firmware
