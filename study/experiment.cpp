#include "study/experiment.hpp"

#include "host/names.hpp"
#include "pipeline/model_file.hpp"
#include "study/judging.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

namespace carina::study {
namespace {

namespace fs = std::filesystem;

constexpr size_t largest_experiment_bytes = size_t{1} << 20;
constexpr size_t most_cases = 10000;
constexpr int experiment_version = 1;

void check_cases(size_t count) {
    if (count > most_cases) {
        throw Error(fmt::format(
            "the networks, times the variants and guides, pass the limit of {} cases", most_cases));
    }
}

/// Commas inside brackets belong to a value.
std::vector<std::string> split_parts(const std::string& text) {
    std::vector<std::string> parts(1);
    int depth = 0;
    for (const char letter : text) {
        depth += static_cast<int>(letter == '[' || letter == '{') -
                 static_cast<int>(letter == ']' || letter == '}');
        if (letter == ',' && depth == 0) {
            parts.emplace_back();
        } else if (letter != ' ' || !parts.back().empty()) {
            parts.back() += letter;
        }
    }
    return parts;
}

/// A name without a folder or an extension is a shipped board or pipeline.
std::string name_or_path(const std::string& text, const Location& where) {
    return text.find_first_of("./") == std::string::npos ? text : where.resolve(text);
}

void add_part(Variant& variant, const std::string& part, const Location& where) {
    const size_t equals = part.find('=');
    const std::string value = part.substr(equals + 1);
    std::string key = part.substr(0, equals);
    if (equals == std::string::npos) {
        key = format_named_by(part, {}) || lower_case(part).ends_with(".bin") ? "compiled"
                                                                              : "pipeline";
    }
    if (value.empty()) {
        where.fail("expected a pipeline, KEY=VALUE, board=NAME, schedule=FILE or a compiled file");
    }
    if (key == "board" || key == "pipeline") {
        (key == "board" ? variant.board : variant.pipeline) = name_or_path(value, where);
    } else if (key == "schedule" || key == "compiled") {
        (key == "schedule" ? variant.schedule : variant.compiled) = where.resolve(value);
    } else {
        variant.overrides.push_back({key, value, where.text()});
    }
}

Variant variant_of(const std::string& text, const Location& where) {
    const size_t colon = text.find(':');
    const bool named = colon != std::string::npos && colon > 0 && colon < text.find_first_of("=/");
    Variant variant{.name = named ? text.substr(0, colon) : text};
    for (const std::string& part : split_parts(named ? text.substr(colon + 1) : text)) {
        add_part(variant, part, where);
    }
    return variant;
}

/// One value stands for a list of one.
std::span<const Node> items_of(const Node& map, std::string_view key) {
    const Node* node = map.find(key);
    if (node == nullptr || node->form == Node::Form::Empty) {
        return {};
    }
    return node->form == Node::Form::Scalar ? std::span(node, 1) : std::span(node->items());
}

std::string flow_text(const Node& node) {
    if (node.form == Node::Form::Scalar || node.form == Node::Form::Empty) {
        return yaml_scalar(node.text());
    }
    const bool map = node.form == Node::Form::Map;
    std::vector<std::string> parts;
    for (const Node& child : node.children) {
        parts.push_back((map ? yaml_scalar(child.key) + ": " : "") + flow_text(child));
    }
    return map ? "{" + listed(parts) + "}" : "[" + listed(parts) + "]";
}

/// `set` is a map of keys to values, or a list of KEY=VALUE.
std::vector<Override> read_overrides(const Node& parent) {
    std::vector<Override> overrides;
    if (const Node* set = parent.find("set"); set != nullptr && set->form == Node::Form::Map) {
        for (const Node& entry : set->entries()) {
            overrides.push_back({entry.key, flow_text(entry), entry.key_where.text()});
        }
        return overrides;
    }
    for (const Node& item : items_of(parent, "set")) {
        overrides.push_back(parse_override(item.text()));
        overrides.back().flag = item.where.text();
    }
    return overrides;
}

Variant read_variant(const Node& node) {
    if (node.form == Node::Form::Scalar) {
        return variant_of(node.text(), node.where);
    }
    node.allow_keys({"name", "board", "pipeline", "set", "schedule", "compiled"});
    Variant variant{.overrides = read_overrides(node)};
    std::vector<std::string> parts;
    for (const char* key : {"board", "pipeline", "schedule", "compiled"}) {
        if (const Node* value = node.find(key)) {
            add_part(variant, key + ("=" + value->text()), value->where);
            parts.push_back(value->text());
        }
    }
    for (const Override& setting : variant.overrides) {
        parts.push_back(setting.key + "=" + setting.value);
    }
    const Node* name = node.find("name");
    variant.name = name != nullptr ? name->text() : parts.empty() ? "base" : listed(parts);
    return variant;
}

/// Networks whose files have the same name go by their paths.
void name_apart(std::vector<Network>& networks) {
    std::multiset<std::string> names;
    for (const Network& network : networks) {
        names.insert(network.name);
    }
    std::set<std::string> paths;
    for (Network& network : networks) {
        if (!paths.insert(network.path).second) {
            throw Error(fmt::format("the network {} is given twice", network.path));
        }
        network.name = names.count(network.name) > 1 ? network.path : network.name;
    }
}

std::vector<Variant> times_guides(const Experiment& experiment) {
    std::vector<Variant> variants;
    for (const Variant& variant : experiment.variants) {
        if (!variant.searches() || experiment.guides.empty()) {
            variants.push_back(variant);
            continue;
        }
        for (const std::string& guide : experiment.guides) {
            variants.push_back(variant);
            variants.back().name += experiment.guides.size() > 1 ? " by " + guide : "";
            variants.back().overrides.push_back(
                {"performance.guide.use", yaml_scalar(guide), "the guide " + guide});
        }
    }
    return variants;
}

void check_variants(const Experiment& experiment) {
    std::set<std::string> names;
    for (const Variant& variant : experiment.variants) {
        if (!names.insert(variant.name).second) {
            throw Error(fmt::format("two variants are named '{}'", variant.name));
        }
        if (!variant.schedule.empty() && !variant.compiled.empty()) {
            throw Error(fmt::format("the variant '{}' has both a schedule and a compiled file",
                                    variant.name));
        }
        const std::string file = variant.schedule + variant.compiled;
        if (experiment.networks.size() > 1 && !file.empty() &&
            file.find("{network}") == std::string::npos) {
            throw Error(fmt::format("the variant '{}' names one file for {} networks; write "
                                    "{{network}} in its path for each one's name",
                                    variant.name, experiment.networks.size()));
        }
    }
}

/// Refuses unknown names, and leaves each model once, under its own spelling.
void resolve_models(std::vector<std::string>& names, const Pipeline& pipeline) {
    std::vector<std::string> resolved;
    for (const std::string& name : names) {
        const std::string found = pipeline.find(Kind::PerformanceModel, name).name();
        if (std::ranges::count(resolved, found) == 0) {
            resolved.push_back(found);
        }
    }
    names = resolved;
}

/// A performance model that one variant loads is given to all, so that it can judge them.
Pipeline base_with_all_plugins(Experiment& experiment) {
    Pipeline pipeline = load_pipeline(with_a_board(experiment.base));
    const auto models = [&] { return pipeline.catalogue.names(Kind::PerformanceModel).size(); };
    std::vector<std::string> paths;
    for (const Variant& variant : experiment.variants) {
        Catalogue own;
        try {
            own = load_catalogue(overlay(with_a_board(experiment.request_of(variant))));
        } catch (const Error&) {
            continue; // Its own cases report that.
        }
        for (const Plugin* plugin : own.added) {
            const size_t before = models();
            pipeline.catalogue.added.push_back(plugin);
            if (models() == before) {
                pipeline.catalogue.added.pop_back();
            } else {
                paths.push_back(yaml_scalar(plugin->path));
            }
        }
    }
    if (!paths.empty()) {
        experiment.base.overrides.push_back({"plugins", "[" + listed(paths) + "]", "a variant"});
    }
    return pipeline;
}

} // namespace

PipelineRequest Experiment::request_of(const Variant& variant) const {
    PipelineRequest request = base;
    request.board = variant.board.empty() ? base.board : variant.board;
    request.pipeline = variant.pipeline.empty() ? base.pipeline : variant.pipeline;
    request.overrides.insert(request.overrides.end(), variant.overrides.begin(),
                             variant.overrides.end());
    return request;
}

std::vector<Network> networks_at(const std::string& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
        return {{fs::path(path).stem(), path}};
    }
    std::vector<Network> networks;
    for (const auto& entry : fs::directory_iterator(path, error)) {
        // An .npz beside a model more often holds its inputs than a compiled model.
        const std::optional<Choice> format = format_named_by(entry.path(), {});
        if (format && format->name() != "npz") {
            networks.push_back({entry.path().stem(), entry.path()});
        }
    }
    if (networks.empty()) {
        throw Error(fmt::format("the folder {} has no .tflite or .tosa file", path));
    }
    std::ranges::sort(networks, {}, &Network::path);
    return networks;
}

Variant parse_variant(const std::string& text) {
    return variant_of(text, flag_location("--variant " + text));
}

Experiment read_experiment(const std::string& path) {
    const Node root = read_yaml(path, largest_experiment_bytes);
    root.allow_keys({"version", "networks", "board", "pipeline", "set", "variants", "guides",
                     "models", "measured"});
    const Node* version = root.find("version");
    if (version != nullptr && version->integer() != experiment_version) {
        version->expected(fmt::format("{}, the one that this Carina reads", experiment_version));
    }
    Experiment experiment;
    for (const Node& item : items_of(root, "networks")) {
        std::ranges::move(networks_at(item.where.resolve(item.text())),
                          std::back_inserter(experiment.networks));
        check_cases(experiment.networks.size());
    }
    if (const Node* board = root.find("board")) {
        experiment.base.board = name_or_path(board->text(), board->where);
    }
    if (const Node* pipeline = root.find("pipeline")) {
        experiment.base.pipeline = name_or_path(pipeline->text(), pipeline->where);
    }
    experiment.base.overrides = read_overrides(root);
    for (const Node& item : items_of(root, "variants")) {
        experiment.variants.push_back(read_variant(item));
        check_cases(experiment.variants.size());
    }
    for (const Node& item : items_of(root, "guides")) {
        experiment.guides.push_back(item.text());
    }
    for (const Node& item : items_of(root, "models")) {
        experiment.judges.push_back(item.text());
    }
    if (const Node* measured = root.find("measured")) {
        experiment.measured = measured->where.resolve(measured->text());
    }
    return experiment;
}

Experiment complete(Experiment experiment) {
    if (experiment.networks.empty()) {
        throw Error("no network is given; name some models, or list 'networks' in an experiment");
    }
    name_apart(experiment.networks);
    const Pipeline pipeline = base_with_all_plugins(experiment);
    if (experiment.judges.empty()) {
        experiment.judges = pipeline.catalogue.names(Kind::PerformanceModel);
        experiment.judges.insert(experiment.judges.begin(), pipeline.judge.name());
    }
    resolve_models(experiment.judges, pipeline);
    resolve_models(experiment.guides, pipeline);
    if (experiment.variants.empty()) {
        experiment.variants.push_back({.name = pipeline.name});
    }
    experiment.variants = times_guides(experiment);
    check_cases(experiment.networks.size() * experiment.variants.size());
    check_variants(experiment);
    return experiment;
}

} // namespace carina::study
