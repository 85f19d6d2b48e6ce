#include "cli/schema.hpp"

#include "config/sections.hpp"
#include "host/catalogue.hpp"

#include <nlohmann/json.hpp>

namespace carina {
namespace {

using nlohmann::json;
using Components = std::map<std::string, const Component*>;

json option_schema(const OptionSpec& spec) {
    const bool is_list = std::holds_alternative<std::vector<std::string>>(spec.default_value);
    const bool is_text = is_list || std::holds_alternative<std::string>(spec.default_value);
    const json initial =
        std::visit([](const auto& value) { return json(value); }, spec.default_value);
    // YAML reads a quantity without a unit as a number.
    json schema{{"type", is_text                       ? json::array({"string", "number"})
                         : initial.is_number_integer() ? json("integer")
                                                       : json(initial.type_name())}};
    for (const std::string& choice : spec.choices) {
        schema["enum"].push_back(is_text ? json(choice) : json::parse(choice));
    }
    if (spec.minimum) {
        schema["minimum"] = *spec.minimum;
    }
    if (spec.maximum) {
        schema["maximum"] = *spec.maximum;
    }
    if (is_list) {
        schema = {{"type", "array"}, {"items", schema}};
    }
    schema["description"] = spec.help;
    schema["default"] = initial;
    return schema;
}

json map_schema(const std::vector<OptionSpec>& options, json properties = json::object()) {
    for (const OptionSpec& spec : options) {
        properties[spec.name] = option_schema(spec);
    }
    return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

Components components_of(const std::vector<const Plugin*>& plugins, Kind kind) {
    Components components;
    for (const Plugin* plugin : plugins) {
        for (const Component& component : plugin->components) {
            if (kind_of(component) == kind) {
                components.emplace(component.name, &component);
            }
        }
    }
    return components;
}

/// A name, or a map of `use` and that component's options.
json component_schema(const std::vector<const Plugin*>& plugins, Kind kind) {
    json forms = json::array();
    for (const auto& [name, component] : components_of(plugins, kind)) {
        const json use{{"const", name}, {"description", component->help}};
        forms.push_back(use);
        forms.push_back(map_schema(component->options, {{"use", use}}));
    }
    return {{"anyOf", forms}};
}

json exporters_schema(const std::vector<const Plugin*>& plugins) {
    const json output{{"type", "string"},
                      {"description", "The file or folder to write, relative to this file."}};
    json exporters = json::object();
    for (const auto& [name, component] : components_of(plugins, Kind::Exporter)) {
        exporters[name] = map_schema(component->options, {{"output", output}});
        exporters[name]["description"] = component->help;
    }
    return map_schema({}, exporters);
}

} // namespace

std::string json_schema(const std::vector<const Plugin*>& plugins) {
    const json port = map_schema(port_section().options);
    const json model = component_schema(plugins, Kind::PerformanceModel);
    json schema = map_schema(
        root_section().options,
        {{"passes", {{"type", "array"}, {"items", component_schema(plugins, Kind::Pass)}}},
         {"architecture", component_schema(plugins, Kind::Architecture)},
         {"memory", map_schema(memory_section().options,
                               {{"axi0", port},
                                {"axi1", port},
                                {"banks",
                                 {{"type", "object"},
                                  {"additionalProperties", map_schema(bank_section().options)}}}})},
         {"limits", map_schema(limits_section().options)},
         {"scheduler", component_schema(plugins, Kind::Scheduler)},
         {"performance", map_schema({}, {{"guide", model}, {"judge", model}})},
         {"encoder", component_schema(plugins, Kind::Encoder)},
         {"exporters", exporters_schema(plugins)}});
    schema["$schema"] = "http://json-schema.org/draft-07/schema#";
    schema["title"] = "A Carina pipeline or board";
    return schema.dump(2) + "\n";
}

} // namespace carina
