#include "config/overlay.hpp"

#include "config/sections.hpp"
#include "host/files.hpp"
#include "host/names.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace carina {
namespace {

namespace fs = std::filesystem;

constexpr size_t largest_pipeline_bytes = size_t{256} << 10;
constexpr size_t longest_extends_chain = 16;
constexpr size_t most_keys = 256;

std::string config_folder() {
    return installed("share/carina/configs");
}

Node map_of(Node child, const std::string& key) {
    Node map{.form = Node::Form::Map, .key = child.key};
    map.where = child.where;
    map.key_where = child.key_where;
    child.key = key;
    child.key_where = child.where;
    map.children.push_back(std::move(child));
    return map;
}

/// `scheduler: greedy` is short for `scheduler: {use: greedy}`.
void spell_out(Node* component) {
    if (component != nullptr && component->form == Node::Form::Scalar) {
        *component = map_of(*component, "use");
    }
}

void prepare(Node& layer) {
    if (const Node* version = layer.find("version")) {
        if (version->integer() != pipeline_version) {
            version->expected(fmt::format("{}, the one that this Carina reads", pipeline_version));
        }
    }
    layer.allow_keys(keys_of(root_section()));
    for (const char* key : {"architecture", "scheduler", "encoder"}) {
        spell_out(layer.find(key));
    }
    if (Node* performance = layer.find("performance")) {
        spell_out(performance->find("guide"));
        spell_out(performance->find("judge"));
    }
    if (Node* passes = layer.find("passes")) {
        for (Node& pass : passes->children) {
            spell_out(&pass);
        }
    }
}

/// One component's options mean nothing to another, so they go when its name changes.
bool changes_component(const Node& below, const Node& above) {
    const Node* old_name = below.find("use");
    const Node* new_name = above.find("use");
    return old_name != nullptr && new_name != nullptr &&
           lower_case(old_name->scalar) != lower_case(new_name->scalar);
}

void merge(Node& below, Node above) {
    if (below.form == Node::Form::Map && above.form == Node::Form::Empty) {
        return;
    }
    if (above.key == "plugins" && above.form == Node::Form::List) {
        above.children.insert(above.children.begin(), below.items().begin(), below.items().end());
    }
    if (below.form != Node::Form::Map || above.form != Node::Form::Map ||
        changes_component(below, above)) {
        below = std::move(above);
        return;
    }
    if (above.children.size() > most_keys) {
        above.where.fail(fmt::format("this map has more than the limit of {} keys", most_keys));
    }
    // These are two ways to give one figure.
    for (const auto& [given, other] :
         {std::pair("bandwidth", "clock_scale"), {"clock_scale", "bandwidth"}}) {
        if (above.find(given) != nullptr) {
            std::erase_if(below.children,
                          [key = other](const Node& old) { return old.key == key; });
        }
    }
    for (Node& child : above.children) {
        if (Node* old = below.find(child.key)) {
            merge(*old, std::move(child));
        } else {
            below.children.push_back(std::move(child));
        }
    }
}

/// A name without a folder or an extension is a shipped one.
std::string path_of(const std::string& name, const std::string& kind, const Location& where) {
    if (lower_case(name).ends_with(".ini")) {
        where.fail(
            fmt::format("'{}' is not YAML; `carina boards import` makes a board file of it", name));
    }
    if (name.find_first_of("./") != std::string::npos) {
        return where.resolve(name);
    }
    const std::vector<std::string> names = shipped_names(kind);
    if (std::ranges::find(names, lower_case(name)) == names.end()) {
        where.fail(fmt::format("no {} is named '{}'{}. For a file, give a path such as ./{}.yaml",
                               kind, name, suggest(name, names), name));
    }
    return fmt::format("{}/{}s/{}.yaml", config_folder(), kind, lower_case(name));
}

/// Lays the file, after all that it extends, over `document`.
void lay_file(Node& document, const std::string& path, const std::string& kind,
              std::vector<std::string> chain = {}) {
    Node layer = read_yaml(path, largest_pipeline_bytes);
    if (layer.form == Node::Form::Empty) {
        layer.where.fail("the file is empty; expected keys such as 'version: 1'");
    }
    prepare(layer);
    chain.push_back(path);
    if (const Node* extends = layer.find("extends")) {
        const std::string base = path_of(extends->text(), kind, extends->where);
        std::error_code error;
        if (!fs::exists(base, error)) {
            extends->where.fail(fmt::format("the file '{}' does not exist", base));
        }
        if (std::ranges::any_of(chain,
                                [&](auto& file) { return fs::equivalent(file, base, error); })) {
            extends->where.fail(fmt::format("'extends' makes a loop: {}, {}", listed(chain), base));
        }
        if (chain.size() == longest_extends_chain) {
            extends->where.fail(
                fmt::format("'extends' passes the limit of {} files", chain.size()));
        }
        lay_file(document, base, kind, chain);
    }
    merge(document, std::move(layer));
}

Node layer_of(const Override& setting) {
    const std::string flag = setting.flag.empty()
                                 ? fmt::format("--set {}={}", setting.key, setting.value)
                                 : setting.flag;
    Node layer = parse_yaml_value(setting.value, flag);
    if (std::ranges::count(setting.key, '.') > 8 || setting.key == "extends") {
        layer.where.fail("this key cannot be set here");
    }
    if (const std::vector<std::string> keys = keys_of(root_section());
        setting.key.find('.') == std::string::npos && std::ranges::count(keys, setting.key) == 0) {
        layer.where.fail(fmt::format(
            "unknown key '{0}'{1}. An option follows its section's name, as in "
            "architecture.{0} or memory.{0}; `carina plugins` lists the components' options",
            setting.key, suggest(setting.key, keys)));
    }
    for (std::string rest = "." + setting.key; !rest.empty(); rest.resize(rest.rfind('.'))) {
        layer = map_of(std::move(layer), rest.substr(rest.rfind('.') + 1));
    }
    prepare(layer);
    return layer;
}

} // namespace

Override parse_override(const std::string& assignment) {
    const size_t equals = assignment.find('=');
    if (equals == std::string::npos || equals + 1 == assignment.size()) {
        flag_location("--set " + assignment)
            .fail("expected KEY=VALUE, as in memory.mode=sram-only");
    }
    return {assignment.substr(0, equals), assignment.substr(equals + 1), {}};
}

Node overlay(const PipelineRequest& request) {
    Node document;
    lay_file(document, config_folder() + "/defaults.yaml", "pipeline");
    lay_file(document, path_of(request.board, "board", flag_location("--board")), "board");
    lay_file(document, path_of(request.pipeline, "pipeline", flag_location("--pipeline")),
             "pipeline");
    // The overrides make one layer, so that their order does not matter to `changes_component`.
    Node overrides;
    for (const Override& setting : request.overrides) {
        merge(overrides, layer_of(setting));
    }
    merge(document, std::move(overrides));
    return document;
}

std::string description_of(const std::string& kind, const std::string& name) {
    Node document;
    lay_file(document, path_of(name, kind, flag_location("--" + kind)), kind);
    return document.at("description").text();
}

bool is_shipped(const Node& node) {
    return node.form == Node::Form::Scalar ? node.where.source->starts_with(config_folder() + "/")
                                           : std::ranges::all_of(node.children, is_shipped);
}

std::vector<std::string> shipped_names(const std::string& kind) {
    std::vector<std::string> names;
    std::error_code error;
    for (const auto& entry :
         fs::directory_iterator(fs::path(config_folder()) / (kind + "s"), error)) {
        names.push_back(entry.path().stem());
    }
    std::ranges::sort(names);
    return names;
}

} // namespace carina
