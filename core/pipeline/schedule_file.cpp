#include "pipeline/schedule_file.hpp"

#include "host/names.hpp"

#include <carina/plugin.hpp>
#include <carina/shapes.hpp>

#include <fmt/format.h>
#include <zlib.h>

#include <map>
#include <sstream>

namespace carina {
namespace {

constexpr int format_version = 1;

// Each in the order of its enumeration.
const std::vector<std::string> form_names{"quick", "lean"};
const std::vector<std::string> role_names{"weights", "scales", "operand", "table"};
const std::vector<std::string> mode_names{"direct", "staged", "kept", "resident"};
const auto memory_names = names_of<Memory>(memory_count);
const auto layout_names = names_of<Layout>(layout_count);

std::string checksum(const std::string& text) {
    return fmt::format("crc-{:08x}",
                       crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

/// Of the operators and their shapes, not of the weights: a schedule outlives retraining.
std::string fingerprint(const Graph& source) {
    std::string text;
    for (const Operator& op : source.operators) {
        text += op.type;
        for (const TensorId id : op.outputs) {
            text += id == no_tensor ? "" : to_text(source.tensors[id].shape);
        }
    }
    return checksum(text);
}

/// The same of the tasks.
std::string fingerprint(const Workload& workload) {
    std::string text;
    for (const Task& task : workload.tasks) {
        text += fmt::format("{} {}", task.id, operation_of(task));
        for (const View& view : task.outputs) {
            const auto [n, h, w, c] = view.shape;
            text += fmt::format(" {} {} {} {};", n, h, w, c);
        }
    }
    return checksum(text);
}

/// The "key: value" pairs of a map on one line.
struct Fields {
    std::vector<std::string> pairs;

    template <class T> void add(std::string_view key, const T& value, const T& unset) {
        if (value != unset) {
            add(key, value);
        }
    }
    template <class T> void add(std::string_view key, const T& value) {
        pairs.push_back(fmt::format("{}: {}", key, value));
    }
    [[nodiscard]] std::string text() const { return "{" + listed(pairs) + "}"; }
};

std::string quoted_id(const Task& task) {
    return fmt::format("\"{}\"", task.id); // To other YAML tools, a bare 1.10 is the number 1.1.
}

std::string load_text(const Load& load, const Workload& workload) {
    Fields fields;
    fields.add("role", role_names[index_of(load.role)]);
    fields.add("slice", load.slice, 0);
    fields.add("mode", mode_names[index_of(load.mode)]);
    if (load.start) {
        fields.add("start",
                   fmt::format("{{task: {}, step: {}}}",
                               quoted_id(workload.tasks[load.start->task]), load.start->step));
    }
    if (load.offset) {
        fields.add("offset", *load.offset);
    }
    return fields.text();
}

std::string task_text(const TaskChoice& choice, const Workload& workload) {
    Fields fields;
    fields.add("stripe_rows", choice.stripe_rows, 0);
    fields.add("slice_depth", choice.slice_depth, 0);
    if (choice.block) {
        Fields block;
        block.add("height", choice.block->height);
        block.add("width", choice.block->width);
        block.add("depth", choice.block->depth);
        block.add("order", choice.block->order, 0);
        fields.add("block", block.text());
    }
    fields.add("in_place", choice.in_place, true);
    fields.add("staged", choice.staged, false);
    std::string text;
    for (const std::string& pair : fields.pairs) {
        text += fmt::format("    {}\n", pair);
    }
    text += choice.loads.empty() ? "" : "    loads:\n";
    for (const Load& load : choice.loads) {
        text += fmt::format("      - {}\n", load_text(load, workload));
    }
    return text;
}

std::string buffer_text(const BufferChoice& choice) {
    Fields fields;
    if (choice.memory) {
        fields.add("memory", name_of(*choice.memory));
    }
    if (choice.layout) {
        fields.add("layout", name_of(*choice.layout));
    }
    if (choice.offset) {
        fields.add("offset", *choice.offset);
    }
    return fields.text();
}

std::string group_text(const Group& group, const Workload& workload) {
    std::vector<std::string> ids;
    for (const TaskId id : group.tasks) {
        ids.push_back(quoted_id(workload.tasks[id]));
    }
    return group.bottom_up ? fmt::format("{{tasks: [{}], bottom_up: true}}", listed(ids))
                           : fmt::format("[{}]", listed(ids));
}

/// The ids of a workload's tasks or buffers, by the names that the file uses.
template <class Id> class Names {
public:
    template <class T>
    Names(std::string_view what, const IdVector<Id, T>& all, std::string T::*name,
          std::set<std::string>* unknown)
        : what_(what), unknown_(unknown) {
        for (const Id id : all.ids()) {
            names_.push_back(all[id].*name);
            ids_.emplace(names_.back(), id);
        }
    }

    [[nodiscard]] std::optional<Id> find(const std::string& name, const Location& where) const {
        const auto found = ids_.find(name);
        if (found != ids_.end()) {
            return found->second;
        }
        if (unknown_ == nullptr) {
            where.fail(
                fmt::format("this model has no {} '{}'{}", what_, name, suggest(name, names_)));
        }
        unknown_->insert(fmt::format("{} '{}'", what_, name));
        return std::nullopt;
    }
    [[nodiscard]] std::optional<Id> find(const Node& value) const {
        return find(value.text(), value.where);
    }

private:
    std::string_view what_;
    std::set<std::string>* unknown_; ///< If null, an unknown name is an error.
    std::vector<std::string> names_;
    std::map<std::string, Id> ids_;
};

int count_at(const Node& map, std::string_view key) {
    const Node* node = map.find(key);
    return node != nullptr ? static_cast<int>(node->integer(0, 1 << 30)) : 0;
}

bool flag_at(const Node& map, std::string_view key, bool unset) {
    const Node* node = map.find(key);
    return node != nullptr ? node->flag() : unset;
}

template <class Enum>
std::optional<Enum> choice_at(const Node& map, std::string_view key,
                              const std::vector<std::string>& names) {
    const Node* node = map.find(key);
    return node != nullptr ? std::optional(static_cast<Enum>(node->choice(names))) : std::nullopt;
}

std::optional<int64_t> offset_at(const Node& map) {
    const Node* node = map.find("offset");
    return node != nullptr ? std::optional(node->integer(0, int64_t{1} << 40)) : std::nullopt;
}

Load read_load(const Node& map, const Names<TaskId>& tasks) {
    map.allow_keys({"role", "slice", "mode", "start", "offset"});
    Load load{.slice = count_at(map, "slice"), .offset = offset_at(map)};
    load.role = choice_at<ConstantRole>(map, "role", role_names).value_or(load.role);
    load.mode = choice_at<LoadMode>(map, "mode", mode_names).value_or(load.mode);
    if (const Node* start = map.find("start")) {
        start->allow_keys({"task", "step"});
        if (const std::optional<TaskId> task = tasks.find(start->at("task"))) {
            load.start = StepName{*task, count_at(*start, "step")};
        }
    }
    return load;
}

TaskChoice read_task(const Node& map, const Names<TaskId>& tasks) {
    map.allow_keys({"stripe_rows", "slice_depth", "block", "in_place", "staged", "loads"});
    TaskChoice choice{.stripe_rows = count_at(map, "stripe_rows"),
                      .slice_depth = count_at(map, "slice_depth"),
                      .in_place = flag_at(map, "in_place", true),
                      .staged = flag_at(map, "staged", false)};
    if (const Node* block = map.find("block")) {
        block->allow_keys({"height", "width", "depth", "order"});
        choice.block = Block{count_at(*block, "height"), count_at(*block, "width"),
                             count_at(*block, "depth"), count_at(*block, "order")};
    }
    if (const Node* loads = map.find("loads")) {
        for (const Node& load : loads->items()) {
            choice.loads.push_back(read_load(load, tasks));
        }
    }
    return choice;
}

BufferChoice read_buffer(const Node& map) {
    map.allow_keys({"memory", "layout", "offset"});
    return {choice_at<Memory>(map, "memory", memory_names),
            choice_at<Layout>(map, "layout", layout_names), offset_at(map)};
}

Group read_group(const Node& node, const Names<TaskId>& tasks) {
    Group group;
    const bool is_map = node.form == Node::Form::Map;
    if (is_map) {
        node.allow_keys({"tasks", "bottom_up"});
        group.bottom_up = flag_at(node, "bottom_up", false);
    }
    for (const Node& task : (is_map ? node.at("tasks") : node).items()) {
        if (const std::optional<TaskId> id = tasks.find(task)) {
            group.tasks.push_back(*id);
        }
    }
    return group;
}

} // namespace

std::string schedule_text(const Compilation& compilation, const Graph& source) {
    const Workload& workload = compilation.workload;
    const Schedule& schedule = compilation.schedule;
    std::string text = fmt::format(
        "# A Carina schedule. Replay it with --schedule; whatever you delete gets its default.\n"
        "version: {}\nmodel: {}\nfingerprint: {}\nsource: {}\nedition: {}\nlowering: {}\n"
        "tight_rings: {}\ndense_rings: {}\noverwrite_rows: {}\n",
        format_version, yaml_scalar(compilation.model_name), fingerprint(workload),
        fingerprint(source), compilation.edition, form_names[index_of(compilation.form)],
        schedule.tight_rings, schedule.dense_rings, schedule.overwrite_rows);
    text += compilation.target.memory.resident_commands ? "resident_commands: true\n" : "";
    text += compilation.target.memory.resident_weights ? "resident_weights: true\n" : "";
    text += schedule.strips.empty() ? "" : "strips:\n";
    for (const auto& [tasks, tiling] : schedule.strips) {
        text += fmt::format("  - {{count: {}, bands: {}, tasks: [\"{}\"]}}\n", tiling.count,
                            tiling.bands, fmt::join(tasks, "\", \""));
    }
    text += "groups:\n";
    for (const Group& group : schedule.groups) {
        text += fmt::format("  - {}\n", group_text(group, workload));
    }
    text += "tasks:\n";
    for (const TaskId id : schedule.tasks.ids()) {
        const Task& task = workload.tasks[id];
        if (schedule.tasks[id] != TaskChoice{}) {
            const Shape4 shape = task.outputs.empty() ? Shape4{} : task.output().shape;
            text += fmt::format("  {}: # {} to {}x{}x{}\n{}", quoted_id(task), operation_of(task),
                                shape.h, shape.w, shape.c, task_text(schedule.tasks[id], workload));
        }
    }
    text += "buffers:\n";
    for (const BufferId id : schedule.buffers.ids()) {
        if (schedule.buffers[id] != BufferChoice{}) {
            const std::string name = yaml_scalar(workload.buffers[id].name);
            // YAML takes a key of over 1024 characters only in its explicit form.
            text += name.size() < 1000 ? "  " + name : "  ? " + name + "\n  ";
            text += fmt::format(": {}\n", buffer_text(schedule.buffers[id]));
        }
    }
    text += compilation.bodies.empty() ? "" : "bodies:\n";
    for (const Compilation& body : compilation.bodies) {
        text += "  -";
        std::istringstream lines(body.program.steps.empty() ? "" : schedule_text(body, body.graph));
        for (std::string line; std::getline(lines, line);) {
            text += line.starts_with('#') ? "" : "\n    " + line;
        }
        text += '\n';
    }
    return text;
}

ScheduleHeader read_header(const Node& document) {
    document.allow_keys({"version", "model", "fingerprint", "source", "edition", "lowering",
                         "tight_rings", "dense_rings", "overwrite_rows", "resident_commands",
                         "resident_weights", "strips", "groups", "tasks", "buffers", "bodies"});
    if (const Node& version = document.at("version"); version.integer() != format_version) {
        version.expected(fmt::format("{}, the one that this Carina reads", format_version));
    }
    const Node* edition = document.find("edition");
    if (edition != nullptr && edition->integer(1) > newest_edition) {
        edition->expected(fmt::format("at most {}; a later Carina has saved it", newest_edition));
    }
    return {edition != nullptr ? static_cast<int>(edition->integer()) : 1,
            choice_at<Form>(document, "lowering", form_names).value_or(Form::Quick),
            flag_at(document, "resident_commands", false),
            flag_at(document, "resident_weights", false)};
}

std::vector<Strips> read_strips(const Node& document) {
    std::vector<Strips> all;
    if (const Node* list = document.find("strips")) {
        for (const Node& map : list->items()) {
            map.allow_keys({"count", "bands", "tasks"});
            Strips& strips = all.emplace_back();
            const Node* bands = map.find("bands");
            strips.tiling = {static_cast<int>(map.at("count").integer(2, most_strips)),
                             bands != nullptr ? static_cast<int>(bands->integer(1, most_strips))
                                              : 1};
            for (const Node& task : map.at("tasks").items()) {
                strips.tasks.push_back(task.text());
            }
        }
    }
    return all;
}

bool has_other_tasks(const Node& document, const Graph& source, const Lowering& lowering) {
    const Node* saved = document.find("fingerprint");
    if (saved == nullptr || saved->text() == fingerprint(lowering.workload)) {
        return false;
    }
    const Node* checksum = document.find("source");
    if (checksum != nullptr ? checksum->text() == fingerprint(source)
                            : !lowering.corrections.empty()) {
        return true;
    }
    const Node* model = document.find("model");
    saved->where.fail(
        fmt::format("this schedule is for another model{}{}; save one for this compilation with "
                    "--save-schedule",
                    model != nullptr ? " (" + model->text() + ")" : "",
                    checksum != nullptr ? "" : ", or for other passes or another accelerator"));
}

Schedule read_schedule(const Node& document, const Workload& workload,
                       std::set<std::string>* unknown) {
    const Names<TaskId> tasks("task", workload.tasks, &Task::id, unknown);
    const Names<BufferId> buffers("buffer", workload.buffers, &Buffer::name, unknown);
    Schedule schedule{.tight_rings = flag_at(document, "tight_rings", true),
                      .dense_rings = flag_at(document, "dense_rings", true),
                      .overwrite_rows = flag_at(document, "overwrite_rows", true)};
    schedule.tasks.resize(workload.tasks.size());
    schedule.buffers.resize(workload.buffers.size());
    if (const Node* groups = document.find("groups")) {
        for (const Node& group : groups->items()) {
            schedule.groups.push_back(read_group(group, tasks));
        }
    } else {
        for (const TaskId id : workload.tasks.ids()) {
            schedule.groups.push_back({{id}});
        }
    }
    if (const Node* choices = document.find("tasks")) {
        for (const Node& entry : choices->entries()) {
            if (const std::optional<TaskId> id = tasks.find(entry.key, entry.key_where)) {
                schedule.tasks[*id] = read_task(entry, tasks);
            }
        }
    }
    if (const Node* choices = document.find("buffers")) {
        for (const Node& entry : choices->entries()) {
            if (const std::optional<BufferId> id = buffers.find(entry.key, entry.key_where)) {
                schedule.buffers[*id] = read_buffer(entry);
            }
        }
    }
    return schedule;
}

} // namespace carina
