#include "host/catalogue.hpp"

#include "host/files.hpp"
#include "host/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace carina {
namespace {

/// A fault that the user can mend, whose message names the component that found it.
class ComponentError : public Error {
public:
    using Error::Error;
};

/// One line of the index, with tabs between the fields.
struct IndexEntry {
    std::string kind, name, file;
};

constexpr const char* reinstall = "Carina compiles nothing without its plugins: install it again";

std::vector<IndexEntry> read_index() {
    std::istringstream lines;
    try {
        lines.str(std::string(read_file(installed("lib/carina/index.tsv")).text()));
    } catch (const Error& error) {
        throw PluginError(
            fmt::format("no plugins are installed ({}). {}", error.what(), reinstall));
    }
    std::vector<IndexEntry> entries;
    IndexEntry entry;
    while (std::getline(lines, entry.kind, '\t') && std::getline(lines, entry.name, '\t') &&
           std::getline(lines, entry.file)) {
        entries.push_back(entry);
    }
    return entries;
}

const std::vector<IndexEntry>& shipped() {
    static const std::vector<IndexEntry> entries = read_index();
    return entries;
}

const Plugin& load_shipped(const IndexEntry& entry) {
    try {
        return load_plugin(installed("lib/carina/" + entry.file));
    } catch (const PluginError& error) {
        throw PluginError(fmt::format("{}. It provides the {} '{}'. {}", error.what(), entry.kind,
                                      entry.name, reinstall));
    }
}

void collect(const Plugin& plugin, Kind kind, std::string_view name, std::vector<Choice>& found) {
    for (const Component& component : plugin.components) {
        if (kind_of(component) == kind && component.name == name) {
            Choice& choice = found.emplace_back(Choice{&plugin, &component, {}});
            for (const OptionSpec& spec : component.options) {
                choice.options.values.emplace_back(spec.name, spec.default_value);
            }
        }
    }
}

template <class T> void add_once(std::vector<T>& list, const T& value) {
    if (std::ranges::find(list, value) == list.end()) {
        list.push_back(value);
    }
}

} // namespace

Kind kind_of(const Component& component) {
    return static_cast<Kind>(component.make.index());
}

std::string_view name_of(Kind kind) {
    static constexpr std::array<std::string_view, 9> names{
        "architecture", "scheduler", "performance model", "encoder", "decoder",
        "simulator",    "pass",      "exporter",          "format"};
    return names[index_of(kind)];
}

std::string Choice::description() const {
    return fmt::format("the {} '{}' of the plugin {}", name_of(kind_of(*component)), name(),
                       plugin->name);
}

void Choice::blame(std::string_view stage) const {
    try {
        throw;
    } catch (const PluginError&) {
        throw;
    } catch (const ComponentError&) {
        throw;
    } catch (const BudgetError&) {
        throw;
    } catch (const ScheduleError& error) {
        broke(error.what());
    } catch (const Error& error) {
        throw ComponentError(
            fmt::format("{} (from {}, while {})", error.what(), description(), stage));
    } catch (...) {
        throw PluginError(fmt::format("{} failed while {}: {}", description(), stage,
                                      current_exception_message()));
    }
}

void Choice::broke(std::string_view rule) const {
    throw PluginError(fmt::format("{} broke a rule: {}", description(), rule));
}

std::vector<std::string> Catalogue::names(Kind kind) const {
    std::vector<std::string> result;
    for (const Plugin* plugin : added) {
        for (const Component& component : plugin->components) {
            if (kind_of(component) == kind) {
                add_once(result, component.name);
            }
        }
    }
    for (const IndexEntry& entry : shipped()) {
        if (entry.kind == name_of(kind)) {
            add_once(result, entry.name);
        }
    }
    return result;
}

Choice Catalogue::find(Kind kind, std::string_view name, const Plugin* preferred) const {
    std::vector<Choice> found;
    for (const Plugin* plugin : added) {
        collect(*plugin, kind, name, found);
    }
    if (found.size() != 1 && preferred != nullptr) {
        std::vector<Choice> own;
        collect(*preferred, kind, name, own);
        found = own.empty() ? found : own;
    }
    if (found.empty()) {
        for (const IndexEntry& entry : shipped()) {
            if (entry.kind == name_of(kind) && entry.name == name) {
                collect(load_shipped(entry), kind, name, found);
            }
        }
    }
    if (found.empty()) {
        throw Error(fmt::format("no plugin has the {} '{}'{}", name_of(kind), name,
                                suggest(name, names(kind))));
    }
    if (found.size() > 1) {
        throw Error(fmt::format("both '{}' and '{}' have the {} '{}', and neither is the "
                                "architecture's plugin; give one of them another name",
                                found[0].plugin->path, found[1].plugin->path, name_of(kind), name));
    }
    return found.front();
}

std::vector<const Plugin*> Catalogue::plugins() const {
    std::vector<const Plugin*> all = added;
    for (const IndexEntry& entry : shipped()) {
        add_once(all, &load_shipped(entry));
    }
    return all;
}

std::string index_text(const std::vector<std::string>& plugin_paths) {
    std::string text;
    for (const std::string& path : plugin_paths) {
        for (const Component& component : load_plugin(path).components) {
            text += fmt::format("{}\t{}\t{}\n", name_of(kind_of(component)), component.name,
                                path.substr(path.rfind('/') + 1));
        }
    }
    return text;
}

} // namespace carina
