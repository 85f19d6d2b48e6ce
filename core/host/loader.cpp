#include "host/loader.hpp"

#include "host/files.hpp"
#include "host/log.hpp"

#define BOOST_DLL_USE_STD_FS
#include <boost/dll/shared_library.hpp>
#include <fmt/core.h>
#include <link.h>

#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

namespace carina {
namespace {

constexpr const char* entry_name = "carina_plugin";
constexpr const char* rebuild = "build it again against this Carina's SDK";

[[noreturn]] void refuse(const std::string& path, std::string_view why) {
    throw PluginError(fmt::format("the plugin '{}' {}", path, why));
}

/// The system's loader crashes on a library whose end is missing, as after a broken copy. Linkers
/// put the table of sections last.
void refuse_if_cut_short(const std::string& path) {
    ElfW(Ehdr) header{};
    std::ifstream(path).read(reinterpret_cast<char*>(&header), sizeof(header));
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ehsize == sizeof(header) &&
        header.e_shoff > std::filesystem::file_size(path)) {
        refuse(path, "is cut short; copy or build it again");
    }
}

const PluginDescriptor& open_descriptor(const std::string& path) {
    refuse_if_cut_short(path);
    protect_file(path);
    namespace mode = boost::dll::load_mode;
    std::error_code error;
    const boost::dll::shared_library library(
        path, mode::rtld_now | mode::rtld_local | static_cast<mode::type>(RTLD_NODELETE), error);
    if (error) {
        const char* detail = dlerror();
        refuse(path, fmt::format("cannot be loaded as a shared library: {}",
                                 detail != nullptr ? detail : error.message()));
    }
    const PluginDescriptor* descriptor =
        library.has(entry_name) ? library.get<const PluginDescriptor*()>(entry_name)() : nullptr;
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

const Plugin& load_plugin(const std::string& path) {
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
