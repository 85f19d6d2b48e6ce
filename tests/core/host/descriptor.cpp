// A library that cannot be loaded as a plugin, for the reason that a macro selects.
#include <carina/plugin.hpp>

#include <stdexcept>

#ifndef FOREIGN
extern "C" __attribute__((visibility("default"))) const carina::PluginDescriptor* carina_plugin() {
    static carina::PluginDescriptor descriptor{
        sizeof(carina::PluginDescriptor),
        carina::plugin_abi,
        carina::standard_library_tag,
        "faulty",
        "1",
        [](carina::Registry&) { throw std::runtime_error("no licence file"); }};
#if defined(STALE)
    descriptor.abi = 0;
#elif defined(OTHER_LIBRARY)
    descriptor.standard_library = "another library";
#elif defined(INCOMPLETE)
    descriptor.register_components = nullptr;
#endif
    return &descriptor;
}
#endif
