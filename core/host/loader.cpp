#include "host/loader.hpp"

#include "host/files.hpp"
#include "host/log.hpp"
#include "host/system.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <map>
#include <mutex>

namespace carina {
namespace {

constexpr const char* entry_name = "carina_plugin";
constexpr const char* rebuild = "build it again against this Carina's SDK";

PythonLoader python_loader = nullptr;

[[noreturn]] void refuse(const std::string& path, std::string_view why) {
    throw PluginError(fmt::format("the plugin '{}' {}", path, why));
}

const PluginDescriptor& open_descriptor(const std::string& path) {
    void* entry = nullptr;
    try {
        entry = system::library_function(path, entry_name);
    } catch (const Error& error) {
        refuse(path, error.what());
    }
    const PluginDescriptor* descriptor =
        entry != nullptr ? reinterpret_cast<const PluginDescriptor* (*)()>(entry)() : nullptr;
    if (descriptor == nullptr) {
        refuse(path, fmt::format("is not a Carina plugin: it has no '{}' entry, which the "
                                 "CARINA_PLUGIN macro defines",
                                 entry_name));
    }
    return *descriptor;
}

void check_descriptor(const std::string& path, const PluginDescriptor& descriptor) {
    if (descriptor.abi != plugin_abi || descriptor.size_bytes != sizeof(PluginDescriptor)) {
        refuse(path, fmt::format("was built for plugin ABI {}, and this Carina has ABI {}; {}",
                                 descriptor.abi, plugin_abi, rebuild));
    }
    if (descriptor.standard_library == nullptr || descriptor.name == nullptr ||
        descriptor.version == nullptr || descriptor.register_components == nullptr) {
        refuse(path, "has an incomplete descriptor; define it with the CARINA_PLUGIN macro");
    }
    if (std::string_view(descriptor.standard_library) != standard_library_tag) {
        refuse(path, fmt::format("was built with {}, and this Carina with {}; {}",
                                 descriptor.standard_library, standard_library_tag, rebuild));
    }
}

Plugin open_plugin(const std::string& path) {
    const PluginDescriptor& descriptor = open_descriptor(path);
    check_descriptor(path, descriptor);
    Registry registry;
    try {
        descriptor.register_components(registry);
    } catch (...) {
        refuse(path, "failed while registering its components: " + current_exception_message());
    }
    log::debug(fmt::format("loaded {} {} from {}", descriptor.name, descriptor.version, path));
    return {path, descriptor.name, descriptor.version, std::move(registry.components)};
}

} // namespace

void set_python_loader(PythonLoader loader) {
    python_loader = loader;
}

const Plugin& load_plugin(const std::string& path) {
    protect_file(path);
    if (path.ends_with(".py") && python_loader != nullptr) {
        return python_loader(path);
    }
    std::error_code error;
    const std::string file = std::filesystem::canonical(path, error);
    if (error) {
        refuse(path, "is missing: " + error.message());
    }
    static std::mutex mutex;
    static std::map<std::string, Plugin> loaded;
    const std::lock_guard lock(mutex);
    const auto found = loaded.find(file);
    return (found != loaded.end() ? found : loaded.emplace(file, open_plugin(file)).first)->second;
}

std::string current_exception_message() {
    try {
        throw;
    } catch (const std::bad_alloc&) {
        return "out of memory";
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "an exception that is not a std::exception";
    }
}

} // namespace carina
