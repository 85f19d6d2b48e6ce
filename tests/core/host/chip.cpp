// An architecture and a decoder that fail only once a scheduler has begun to ask them questions.
#include <carina/architecture.hpp>
#include <carina/binary.hpp>
#include <carina/error.hpp>
#include <carina/plugin.hpp>

#include <dlfcn.h>

namespace carina {
namespace {

std::unique_ptr<Architecture> shipped_architecture(const Target& target) {
    void* entry = dlsym(dlopen(SHIPPED_CHIP, RTLD_NOW), "carina_plugin");
    Registry registry;
    reinterpret_cast<const PluginDescriptor* (*)()>(entry)()->register_components(registry);
    for (const Component& component : registry.components) {
        if (const auto* make = std::get_if<Factory<Architecture>>(&component.make)) {
            Options options;
            for (const OptionSpec& spec : component.options) {
                options.values.emplace_back(spec.name, spec.default_value);
            }
            return (*make)({options, target});
        }
    }
    throw Error("the shipped plugin has no architecture");
}

class ShakyArchitecture : public Architecture {
public:
    explicit ShakyArchitecture(const Settings& settings)
        : fault_(settings.options.text("fault")), sound_(shipped_architecture(settings.target)) {}

    [[nodiscard]] Chip chip() const override { return sound_->chip(); }
    [[nodiscard]] Lowering lower(const Graph& graph, Form form) const override {
        return sound_->lower(graph, form);
    }
    [[nodiscard]] std::string operator_manual() const override { return {}; }
    void describe(const Task& task, Job& job) const override { sound_->describe(task, job); }
    [[nodiscard]] std::vector<Block> blocks(const Job& job) const override {
        return fault_ == "no-blocks" ? std::vector<Block>{} : sound_->blocks(job);
    }
    [[nodiscard]] std::string refuse_block(const Job& job) const override {
        return sound_->refuse_block(job);
    }
    [[nodiscard]] std::vector<ConstantNeed> constants(const Workload& workload, TaskId task,
                                                      const Block& block,
                                                      Range channels) const override {
        return sound_->constants(workload, task, block, channels);
    }
    [[nodiscard]] Packed pack(const Workload& /*workload*/, TaskId /*task*/, const Block& /*block*/,
                              Range /*channels*/, ConstantRole /*role*/) const override {
        if (fault_ == "refuses") {
            throw Error("too heavy");
        }
        throw std::runtime_error("slipped");
    }

private:
    std::string fault_;
    std::unique_ptr<Architecture> sound_;
};

struct ThrowingDecoder : Decoder {
    [[nodiscard]] std::optional<Chip> identify(const Bytes& /*payload*/) const override {
        return {};
    }
    [[nodiscard]] std::vector<Call> calls(const Graph& /*model*/) const override { return {}; }
    [[nodiscard]] std::string disassemble(const Call& /*call*/, bool /*commands*/) const override {
        return {};
    }
    [[nodiscard]] std::vector<Finding> check(const Call& /*call*/,
                                             bool /*weights*/) const override {
        return {};
    }
    [[nodiscard]] Trace trace(const Call& /*call*/) const override {
        throw std::runtime_error("slipped");
    }
};

} // namespace
} // namespace carina

CARINA_PLUGIN("faulty_chip", "1", registry) {
    using namespace carina;
    registry.add<Architecture, ShakyArchitecture>(
        "shaky", "The shipped one, with a fault.",
        {{"fault", std::string("throws"), "Which.", {"throws", "refuses", "no-blocks"}}});
    registry.add<Decoder, ThrowingDecoder>("ethos-u55", "Throws.");
}
