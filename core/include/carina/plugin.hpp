// The plugin boundary. A plugin is a shared library with one entry:
//
//     CARINA_PLUGIN("my_plugin", "1.0", registry) {
//         registry.add<carina::Scheduler, MyScheduler>("mine", "What it does.", {options...});
//     }
//
// The host checks the descriptor before it makes any C++ call, and never unloads a plugin.
#pragma once

#include <carina/options.hpp>
#include <carina/target.hpp>

#include <memory>

namespace carina {

class Architecture;
class Decoder;
class Encoder;
class Exporter;
class ModelFormat;
class Pass;
class PerformanceModel;
class Scheduler;
class Simulator;

/// A saved schedule names the tasks that passes and lowering made, so it fits only while they make
/// the same ones. Each release that changes them therefore starts an edition, and a run that
/// replays a schedule asks for the edition in which it was saved. A rewrite that began in edition 2
/// says `if (settings.edition >= 2)`. A fix for a wrong result applies to every edition.
inline constexpr int newest_edition = 4;

/// What a component is made from. An architecture's `target.chip` is not set yet; a format,
/// decoder or simulator gets no target.
struct Settings {
    Options options;
    Target target;
    int edition = newest_edition;
    const void* context = nullptr; ///< See `Component::context`.
};

template <class Interface> using Factory = std::unique_ptr<Interface> (*)(const Settings&);

struct Component {
    std::string name, help;
    std::vector<OptionSpec> options;
    std::variant<Factory<Architecture>, Factory<Scheduler>, Factory<PerformanceModel>,
                 Factory<Encoder>, Factory<Decoder>, Factory<Simulator>, Factory<Pass>,
                 Factory<Exporter>, Factory<ModelFormat>>
        make;
    /// Whatever `make` needs to tell this component from others that it also makes.
    std::shared_ptr<const void> context;
};

struct Registry {
    std::vector<Component> components;

    /// `Implementation` is constructed from `const Settings&` if it can be, else from nothing.
    template <class Interface, class Implementation>
    void add(std::string name, std::string help, std::vector<OptionSpec> options = {}) {
        const Factory<Interface> make = [](const Settings& settings) -> std::unique_ptr<Interface> {
            if constexpr (std::is_constructible_v<Implementation, const Settings&>) {
                return std::make_unique<Implementation>(settings);
            } else {
                return std::make_unique<Implementation>();
            }
        };
        components.push_back({std::move(name), std::move(help), std::move(options), make});
    }
};

/// Rises whenever a type in the SDK changes its binary layout; plugins are then built again.
inline constexpr uint32_t plugin_abi = 5;

#if defined(_LIBCPP_VERSION)
inline constexpr const char* standard_library_tag = "libc++";
#elif defined(_GLIBCXX_DEBUG)
inline constexpr const char* standard_library_tag = "libstdc++ (debug containers)";
#elif _GLIBCXX_USE_CXX11_ABI
inline constexpr const char* standard_library_tag = "libstdc++";
#else
inline constexpr const char* standard_library_tag = "libstdc++ (old strings)";
#endif

/// The first two fields never move.
struct PluginDescriptor {
    uint32_t size_bytes;
    uint32_t abi;
    const char* standard_library;
    const char* name;
    const char* version;
    void (*register_components)(Registry&);
};

} // namespace carina

// NOLINTBEGIN(bugprone-macro-parentheses): `registry` names a parameter.
#define CARINA_PLUGIN(name, version, registry)                                                     \
    static void carina_register(carina::Registry& registry);                                       \
    extern "C" __attribute__((visibility("default"))) const carina::PluginDescriptor*              \
    carina_plugin() {                                                                              \
        static const carina::PluginDescriptor descriptor{sizeof(carina::PluginDescriptor),         \
                                                         carina::plugin_abi,                       \
                                                         carina::standard_library_tag,             \
                                                         name,                                     \
                                                         version,                                  \
                                                         carina_register};                         \
        return &descriptor;                                                                        \
    }                                                                                              \
    static void carina_register(carina::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
