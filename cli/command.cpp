#include "cli/command.hpp"

#include "config/document.hpp"

#include <utility>

namespace carina::cli {
namespace {

std::map<std::string, Command>& registered() {
    static std::map<std::string, Command> all;
    return all;
}

} // namespace

std::string Arguments::text(const std::string& name, const std::string& unset) const {
    return has(name) ? values.at(name).back() : unset;
}

std::vector<std::string> Arguments::list(const std::string& name) const {
    return has(name) ? values.at(name) : std::vector<std::string>{};
}

int64_t Arguments::integer(const std::string& name, int64_t unset, int64_t minimum,
                           int64_t maximum) const {
    return has(name) ? flag_value(text(name), name).integer(minimum, maximum) : unset;
}

Registration::Registration(Command command) {
    const std::string name = command.name;
    const Command early = std::exchange(registered()[name], std::move(command));
    extend_command(name, early.flags, early.examples);
}

void extend_command(const std::string& name, const std::vector<Flag>& flags,
                    const std::vector<std::string>& examples) {
    Command& command = registered()[name];
    command.flags.insert(command.flags.end(), flags.begin(), flags.end());
    command.examples.insert(command.examples.end(), examples.begin(), examples.end());
}

const std::map<std::string, Command>& commands() {
    return registered();
}

} // namespace carina::cli
