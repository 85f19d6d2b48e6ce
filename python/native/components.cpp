// Schedulers and performance models in Python, as components of a plugin. The host then holds them
// to the same rules as any other. Its threads call them without the GIL.
#include "native/bindings.hpp"

#include <fmt/core.h>

#include <nanobind/stl/pair.h>

namespace carina::python {
namespace {

/// Runs `work` with the GIL. An exception of Python's leaves as the user's traceback.
template <class Work> auto in_python(Work&& work) {
    const nb::gil_scoped_acquire acquire;
    try {
        return work();
    } catch (const nb::python_error& error) {
        const nb::object explain = nb::module_::import_("carina.plugin_files").attr("explain");
        const auto [message, is_users_error] =
            nb::cast<std::pair<std::string, bool>>(explain(error.value()));
        if (is_users_error) {
            throw Error(message);
        }
        throw std::runtime_error(message);
    }
}

/// A reference that any thread may drop.
std::shared_ptr<nb::object> share(nb::object object) {
    return {new nb::object(std::move(object)), [](const nb::object* held) {
                const nb::gil_scoped_acquire acquire;
                delete held;
            }};
}

template <class T> T returned(nb::handle result, const char* method, const char* expected) {
    if (T value; nb::try_cast(result, value)) {
        return value;
    }
    throw std::runtime_error(fmt::format("`{}` must return {}, and it returned a {}", method,
                                         expected, nb::inst_name(result).c_str()));
}

Cost cost_of(nb::handle result, const char* method) {
    double cycles = 0;
    return nb::isinstance<Cost>(result) || !nb::try_cast(result, cycles)
               ? returned<Cost>(result, method, "a Cost or a number of cycles")
               : Cost{cycles};
}

/// The context of each component is a function from the Target and the options to an instance.
std::shared_ptr<nb::object> instance_of(const Settings& settings) {
    return in_python([&] {
        const auto& make = *static_cast<const nb::object*>(settings.context);
        return share(make(Target(settings.target), settings.options.values));
    });
}

class PythonScheduler : public Scheduler {
public:
    explicit PythonScheduler(const Settings& settings) : self_(instance_of(settings)) {}

    [[nodiscard]] Schedule schedule(Problem& problem) const override {
        return in_python([&] {
            return returned<Schedule>(call_scheduler(*self_, problem), "schedule", "a Schedule");
        });
    }
    [[nodiscard]] bool minimises_memory() const override {
        return in_python([&] { return bool(nb::bool_(self_->attr("minimises_memory"))); });
    }
    [[nodiscard]] double most_slowdown() const override {
        return in_python([&] { return double(nb::float_(self_->attr("most_slowdown"))); });
    }

private:
    std::shared_ptr<nb::object> self_;
};

class PythonModel : public PerformanceModel {
public:
    explicit PythonModel(const Settings& settings) : self_(instance_of(settings)) {
        in_python([&] {
            can_guide_ = bool(nb::bool_(self_->attr("can_guide")));
            times_calls_ = nb::hasattr(*self_, "time");
        });
    }

    [[nodiscard]] Cost cost(const Job& job) const override {
        return in_python([&] { return cost_of(self_->attr("cost")(Job(job)), "cost"); });
    }
    [[nodiscard]] std::vector<Cost> costs(std::span<const Job> jobs) const override {
        return in_python([&] {
            std::vector<Cost> all;
            const nb::object answers = self_->attr("costs")(std::vector(jobs.begin(), jobs.end()));
            for (const nb::handle answer : answers) {
                all.push_back(cost_of(answer, "costs"));
            }
            return all;
        });
    }
    [[nodiscard]] Cost cost(const Transfer& transfer) const override {
        return in_python([&] {
            return cost_of(self_->attr("transfer_cost")(Transfer(transfer)), "transfer_cost");
        });
    }
    [[nodiscard]] Timing time(const Trace& trace) const override {
        if (!times_calls_) {
            return PerformanceModel::time(trace);
        }
        return in_python([&] {
            return returned<Timing>(self_->attr("time")(Trace(trace)), "time", "a Timing");
        });
    }
    [[nodiscard]] bool can_guide() const override { return can_guide_; }
    [[nodiscard]] bool prefers_batches() const override { return true; }

private:
    std::shared_ptr<nb::object> self_;
    bool can_guide_ = true, times_calls_ = false;
};

template <class T> T field(nb::handle owner, const char* name) {
    return nb::cast<T>(owner.attr(name));
}

std::vector<OptionSpec> options_of(nb::handle component) {
    std::vector<OptionSpec> specs;
    for (const auto [name, option] : field<nb::dict>(component, "options")) {
        specs.push_back({nb::cast<std::string>(name), field<OptionValue>(option, "default"),
                         field<std::string>(option, "help"),
                         field<std::vector<std::string>>(option, "choices"),
                         field<std::optional<double>>(option, "minimum"),
                         field<std::optional<double>>(option, "maximum")});
    }
    return specs;
}

} // namespace

Plugin plugin_of(const std::string& path, const std::string& name, nb::handle components) {
    Registry registry;
    for (const nb::handle each : components) {
        const auto add = field<bool>(each, "is_scheduler")
                             ? &Registry::add<Scheduler, PythonScheduler>
                             : &Registry::add<PerformanceModel, PythonModel>;
        (registry.*add)(field<std::string>(each, "name"), field<std::string>(each, "help"),
                        options_of(each));
        registry.components.back().context = share(each.attr("make"));
    }
    return {path, name, "(Python)", std::move(registry.components)};
}

} // namespace carina::python
