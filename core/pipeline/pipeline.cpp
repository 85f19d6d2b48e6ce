#include "pipeline/pipeline.hpp"

#include "config/quantities.hpp"
#include "config/sections.hpp"
#include "host/files.hpp"
#include "host/names.hpp"
#include "pipeline/board.hpp"

#include <carina/architecture.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace carina {
namespace {

/// Puts the location before the message of an error from `work`.
template <class Work> auto located(const Location& where, Work&& work) {
    try {
        return work();
    } catch (const PluginError& error) {
        throw PluginError(fmt::format("{}: {}", where.text(), error.what()));
    } catch (const Error& error) {
        where.fail(error.what());
    }
}

Choice configure(Choice choice, const Node& map, const std::string& host_key) {
    choice.options = read_options(map, {choice.component->options, {host_key}});
    for (const OptionSpec& spec : choice.component->options) {
        if (spec.names_files && std::holds_alternative<std::string>(spec.default_value)) {
            protect_file(choice.options.text(spec.name));
        } else if (spec.names_files) {
            std::ranges::for_each(choice.options.list(spec.name), protect_file);
        }
    }
    return choice;
}

Choice read_component(const Pipeline& pipeline, Kind kind, const Node& map) {
    if (map.find("use") == nullptr) {
        map.where.fail(fmt::format("no {} is named; add 'use:' and one of: {}", name_of(kind),
                                   listed(pipeline.catalogue.names(kind))));
    }
    const Node& use = map.at("use");
    const std::string& name = use.text();
    return configure(located(use.where, [&] { return pipeline.find(kind, name); }), map, "use");
}

Choice read_encoder(const Pipeline& pipeline, const Node* map) {
    if (map != nullptr && map->find("use") != nullptr) {
        return read_component(pipeline, Kind::Encoder, *map);
    }
    const Choice encoder = pipeline.find(Kind::Encoder, pipeline.architecture.name());
    return map != nullptr ? configure(encoder, *map, "use") : encoder;
}

Export read_export(const Pipeline& pipeline, const Node& map) {
    const Choice exporter =
        located(map.key_where, [&] { return pipeline.find(Kind::Exporter, map.key); });
    const Node* output = map.find("output");
    return {configure(exporter, map, "output"),
            output != nullptr ? output->where.resolve(output->text()) : ""};
}

/// Reads "1x96x96x3" or "image=1x96x96x3". Commas may stand for the x's.
InputShape parse_input_shape(const std::string& text) {
    const size_t equals = text.rfind('=');
    InputShape result{equals == std::string::npos ? "" : text.substr(0, equals)};
    const char* end = text.data() + text.size();
    for (const char* at = text.data() + (equals + 1);;) {
        int size = 0;
        const auto [stop, error] = std::from_chars(at, end, size);
        if (error != std::errc() || size < 1 ||
            (stop != end && std::string_view("xX,").find(*stop) == std::string_view::npos)) {
            throw Error(fmt::format("'{}' is no shape; expected sizes of 1 or more, as in "
                                    "1x96x96x3 or image=1x96x96x3",
                                    text));
        }
        result.shape.push_back(size);
        if (stop == end) {
            return result;
        }
        at = stop + 1;
    }
}

Ceilings read_ceilings(const Node& map) {
    read_options(map, limits_section());
    Ceilings ceilings{.flash_bytes = read_size(map.find("flash")),
                      .arena_bytes = read_size(map.find("arena"))};
    if (const Node* time = unless_none(map.find("time"))) {
        ceilings.seconds = read_seconds(*time);
    }
    if (const Node* count = unless_none(map.find("cpu_operators"))) {
        ceilings.cpu_operators = count->integer(0);
    }
    return ceilings;
}

} // namespace

Choice Pipeline::exporter(std::string_view component) const {
    for (const Export& entry : exports) {
        if (entry.exporter.name() == component) {
            return entry.exporter;
        }
    }
    return find(Kind::Exporter, component);
}

Pipeline Pipeline::in_edition(int edition) const {
    Pipeline copy = *this;
    copy.architecture.edition = edition;
    for (Choice& pass : copy.passes) {
        pass.edition = edition;
    }
    return copy;
}

Target Pipeline::target() const {
    const auto made = architecture.make<Architecture>({{}, memory});
    return {architecture.guard("describing its chip", [&] { return made->chip(); }), memory,
            proven_only, runtime};
}

Catalogue load_catalogue(const Node& document) {
    Catalogue catalogue;
    if (const Node* plugins = document.find("plugins")) {
        for (const Node& item : plugins->items()) {
            const std::string path = item.where.resolve(item.text());
            const Plugin* plugin = located(item.where, [&] { return &load_plugin(path); });
            if (std::ranges::find(catalogue.added, plugin) == catalogue.added.end()) {
                catalogue.added.push_back(plugin);
            }
        }
    }
    return catalogue;
}

Pipeline load_pipeline(const PipelineRequest& request) {
    const Node document = overlay(request);
    Pipeline pipeline;
    pipeline.board = std::filesystem::path(request.board).stem();
    pipeline.name = std::filesystem::path(request.pipeline).stem();
    pipeline.memory.clock_hz = read_hertz(document.at("clock"));
    if (const Node* runtime = document.find("runtime")) {
        pipeline.runtime = known_runtimes()[runtime->choice(runtime_names())];
    }
    if (const Node* limits = document.find("limits")) {
        pipeline.ceilings = read_ceilings(*limits);
    }
    const Node* proven_only = document.find("proven_only");
    pipeline.proven_only = proven_only != nullptr && proven_only->flag();
    if (const Node* shapes = document.find("input_shapes")) {
        const bool alone = shapes->form == Node::Form::Scalar;
        for (const Node& item : alone ? std::vector{*shapes} : shapes->items()) {
            const std::string& text = item.text();
            pipeline.input_shapes.push_back(
                located(item.where, [&] { return parse_input_shape(text); }));
        }
    }

    pipeline.catalogue = load_catalogue(document);
    if (const Node* format = document.find("output_format");
        format != nullptr && !format->text().empty()) {
        pipeline.output_format =
            located(format->where, [&] { return pipeline.find(Kind::Format, format->text()); });
    }
    if (document.find("architecture") == nullptr) {
        throw Error(fmt::format("the board '{}' names no architecture; give it 'extends:' and a "
                                "shipped board, or 'architecture:' and one of: {}",
                                request.board,
                                listed(pipeline.catalogue.names(Kind::Architecture))));
    }
    pipeline.architecture =
        read_component(pipeline, Kind::Architecture, document.at("architecture"));
    read_memory(document, pipeline);
    for (const Node& pass : document.at("passes").items()) {
        pipeline.passes.push_back(read_component(pipeline, Kind::Pass, pass));
    }
    pipeline.scheduler = read_component(pipeline, Kind::Scheduler, document.at("scheduler"));
    const Node& performance = document.at("performance");
    performance.allow_keys({"guide", "judge"});
    pipeline.guide = read_component(pipeline, Kind::PerformanceModel, performance.at("guide"));
    pipeline.judge = read_component(pipeline, Kind::PerformanceModel, performance.at("judge"));
    pipeline.encoder = read_encoder(pipeline, document.find("encoder"));
    if (const Node* exporters = document.find("exporters")) {
        for (const Node& entry : exporters->entries()) {
            pipeline.exports.push_back(read_export(pipeline, entry));
        }
    }
    return pipeline;
}

} // namespace carina
