#include "cli/options_page.hpp"

#include "config/sections.hpp"
#include "host/catalogue.hpp"
#include "host/names.hpp"

#include <fmt/core.h>

#include <map>

namespace carina {
namespace {

struct AsYaml {
    std::string operator()(const std::vector<std::string>& list) const {
        return "[" + listed(list) + "]";
    }
    std::string operator()(const std::string& text) const { return text.empty() ? "\"\"" : text; }
    std::string operator()(const auto& value) const { return fmt::format("{}", value); }
};

/// The help, and the values that are allowed.
std::string meaning(const OptionSpec& spec) {
    std::string text = spec.help;
    if (spec.choices.size() > 1) {
        text += " Values: " + listed(spec.choices) + ".";
    } else if (spec.minimum && spec.maximum) {
        text += fmt::format(" From {} to {}.", *spec.minimum, *spec.maximum);
    } else if (spec.minimum || spec.maximum) {
        text += spec.minimum ? fmt::format(" At least {}.", *spec.minimum)
                             : fmt::format(" At most {}.", *spec.maximum);
    }
    return text;
}

std::string table(const std::vector<OptionSpec>& options) {
    std::string text = options.empty() ? "" : "\n| Key | Default | Meaning |\n|---|---|---|\n";
    for (const OptionSpec& spec : options) {
        text += fmt::format("| `{}` | `{}` | {} |\n", spec.name,
                            std::visit(AsYaml{}, spec.default_value), meaning(spec));
    }
    return text;
}

} // namespace

std::string plugin_listing(const std::vector<const Plugin*>& plugins) {
    std::string text;
    for (const Plugin* plugin : plugins) {
        text += fmt::format("{}{} {} ({})\n", text.empty() ? "" : "\n", plugin->name,
                            plugin->version, plugin->path);
        for (const Component& component : plugin->components) {
            text += fmt::format("  {} {}: {}\n", name_of(kind_of(component)), component.name,
                                component.help);
            for (const OptionSpec& spec : component.options) {
                text += fmt::format("      {} = {}: {}\n", spec.name,
                                    std::visit(AsYaml{}, spec.default_value), meaning(spec));
            }
        }
    }
    return text;
}

std::string options_page(const std::vector<const Plugin*>& plugins) {
    std::string text = "# Options\n\nEvery key of a [pipeline or board file](pipelines.md). "
                       "`carina plugins --markdown` writes this page.\n";
    text += "\n## Top level\n" + table(root_section().options);
    text += "\n## `memory`\n" + table(memory_section().options);
    text += "\n## `memory.axi0` and `memory.axi1`\n\nThe first port reaches the SRAM.\n" +
            table(port_section().options);
    text += "\n## `memory.banks.NAME`\n\nA further SRAM behind the first port. It also takes a "
            "port's figures, and has those of `axi0` where it gives none.\n" +
            table({bank_section().options[0]});
    text += "\n## `limits`\n\nPast one of these, compiling fails with exit code 3 and writes no "
            "file.\n" +
            table(limits_section().options);
    std::map<std::pair<Kind, std::string>, const Component*> components;
    for (const Plugin* plugin : plugins) {
        for (const Component& component : plugin->components) {
            components.emplace(std::pair(kind_of(component), component.name), &component);
        }
    }
    for (const auto& [key, component] : components) {
        // A pipeline does not name these two: the chip does.
        if (key.first != Kind::Decoder && key.first != Kind::Simulator) {
            text += fmt::format("\n## The {} `{}`\n\n{}\n{}", name_of(key.first), key.second,
                                component->help, table(component->options));
        }
    }
    return text;
}

} // namespace carina
