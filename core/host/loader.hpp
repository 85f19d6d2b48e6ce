// Loading a plugin's shared library.
#pragma once

#include <carina/error.hpp>
#include <carina/plugin.hpp>

namespace carina {

/// A plugin cannot be loaded, or has failed. The message already names it.
class PluginError : public Error {
public:
    using Error::Error;
};

struct Plugin {
    std::string path, name, version;
    std::vector<Component> components;
};

/// Loads each file once, from any thread, and never unloads it.
const Plugin& load_plugin(const std::string& path);

/// What `load_plugin` does with a path that ends in .py.
using PythonLoader = const Plugin& (*)(const std::string& path);
void set_python_loader(PythonLoader loader);

/// The message of the exception that is being handled, whatever its type.
std::string current_exception_message();

} // namespace carina
