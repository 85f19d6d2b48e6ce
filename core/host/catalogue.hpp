// Finding components by name, making them, and naming the one at fault when it throws.
#pragma once

#include "host/loader.hpp"

namespace carina {

/// In the order of `Component::make`'s alternatives.
enum class Kind : uint8_t {
    Architecture,
    Scheduler,
    PerformanceModel,
    Encoder,
    Decoder,
    Simulator,
    Pass,
    Exporter,
    Format
};
Kind kind_of(const Component& component);
/// "scheduler", "performance model" and so on.
std::string_view name_of(Kind kind);

/// A component, and the options to make it with.
struct Choice {
    const Plugin* plugin = nullptr;
    const Component* component = nullptr;
    Options options;
    int edition = newest_edition;

    [[nodiscard]] const std::string& name() const { return component->name; }
    /// "the scheduler 'greedy' of the plugin scheduler_greedy".
    [[nodiscard]] std::string description() const;

    /// In a `catch`: throws again, naming this component and `stage` ("lowering the graph").
    /// A `BudgetError`, or an error that already names a component, passes unchanged.
    [[noreturn]] void blame(std::string_view stage) const;
    [[noreturn]] void broke(std::string_view rule) const;

    /// Runs a check of the host's on what this component has made.
    template <class Check> void hold_to_rules(Check&& check) const {
        try {
            check();
        } catch (const Error& error) {
            broke(error.what());
        }
    }

    template <class Work> [[nodiscard]] auto guard(std::string_view stage, Work&& work) const {
        try {
            return work();
        } catch (...) {
            blame(stage);
        }
    }

    template <class Interface>
    [[nodiscard]] std::unique_ptr<Interface> make(const Target& target = {}) const {
        return guard("starting", [&] {
            return std::get<Factory<Interface>>(component->make)(
                {options, target, edition, component->context.get()});
        });
    }
};

/// The shipped components, each loaded only when it is asked for, and those of `added`.
struct Catalogue {
    std::vector<const Plugin*> added; ///< Their components hide shipped ones of the same name.

    [[nodiscard]] std::vector<std::string> names(Kind kind) const;
    /// With default options. Of several plugins that have the name, `preferred` is taken: that
    /// of the architecture. Throws `Error`, with the nearest name, if there is none.
    [[nodiscard]] Choice find(Kind kind, std::string_view name,
                              const Plugin* preferred = nullptr) const;
    /// Loads them all.
    [[nodiscard]] std::vector<const Plugin*> plugins() const;
};

/// The file, beside the shipped plugins, that says which of them has which component.
std::string index_text(const std::vector<std::string>& plugin_paths);

} // namespace carina
