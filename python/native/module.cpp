// The module carina._native: the program's commands inside Python's process.
#include "cli/program.hpp"
#include "cli/python.hpp"
#include "host/files.hpp"
#include "host/log.hpp"
#include "host/system.hpp"
#include "native/bindings.hpp"
#include "pipeline/pipeline.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

namespace carina::python {
namespace {

/// `carina.plugin_files` keeps each Plugin for as long as a command may use it.
const Plugin& load_python_plugin(const std::string& path) {
    const nb::gil_scoped_acquire acquire;
    const nb::object loaded = nb::module_::import_("carina.plugin_files").attr("load")(path);
    if (nb::isinstance<nb::str>(loaded)) {
        throw PluginError("the plugin '" + path + "' " + nb::cast<std::string>(loaded));
    }
    return nb::cast<const Plugin&>(loaded);
}

nb::bytes bytes_of_text(const std::string& text) {
    return nb::bytes(text.data(), text.size());
}

/// Words and messages are bytes, because paths and tensors' names need not be UTF-8.
std::tuple<int, nb::bytes, int64_t> run(const std::vector<nb::bytes>& given, bool prints_error) {
    std::vector<std::string> words;
    for (const nb::bytes& word : given) {
        words.emplace_back(word.c_str(), word.size());
    }
    cli::Outcome outcome;
    {
        const nb::gil_scoped_release release;
        const SeparateProtection protection;
        outcome = cli::run_program(std::move(words));
    }
    if (prints_error && !outcome.error.empty()) {
        log::error(outcome.error);
    }
    return {outcome.code, bytes_of_text(outcome.error), outcome.needed_bytes};
}

/// The value, the least and the most.
using Parameter = std::tuple<OptionValue, std::optional<double>, std::optional<double>>;

/// The Target of a configuration, and the name and the options of its judge.
std::tuple<Target, std::string, std::map<std::string, Parameter>>
describe(const std::string& board, const std::string& pipeline_name,
         const std::vector<std::string>& settings) {
    const nb::gil_scoped_release release;
    const SeparateProtection protection;
    PipelineRequest request{board, pipeline_name};
    std::ranges::transform(settings, std::back_inserter(request.overrides), parse_override);
    const Pipeline pipeline = load_pipeline(request);
    std::map<std::string, Parameter> parameters;
    for (const auto& [name, value] : pipeline.judge.options.values) {
        const auto spec =
            std::ranges::find(pipeline.judge.component->options, name, &OptionSpec::name);
        parameters[name] = {value, spec->minimum, spec->maximum};
    }
    return {pipeline.target(), pipeline.judge.name(), parameters};
}

} // namespace

NB_MODULE(_native, module) {
    // Plugins are kept to the end on purpose, and each holds its classes.
    nb::set_leak_warnings(false);
    const nb::exception<Error> error(module, "Error");
    const nb::exception<ScheduleError> schedule_error(module, "ScheduleError", error);
    bind_workload(module);
    bind_schedule(module);
    bind_performance(module);
    bind_problem(module);

    nb::class_<Plugin>(module, "Plugin")
        .def(
            "__init__",
            [](Plugin* place, const std::string& path, const std::string& name,
               nb::handle components) { new (place) Plugin(plugin_of(path, name, components)); },
            "path"_a, "name"_a, "components"_a);
    module.def(
        "start",
        [](const std::string& program, const std::string& interpreter) {
            system::set_program_path(program);
            cli::set_python(interpreter);
            set_python_loader(load_python_plugin);
        },
        "program"_a, "interpreter"_a);
    module.def("run", &run, "words"_a, "prints_error"_a,
               "Returns the exit code, the error, and the SRAM that is needed.");
    module.def("describe", &describe, "board"_a, "pipeline"_a, "settings"_a);
}

} // namespace carina::python
