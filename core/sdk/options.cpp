#include <carina/error.hpp>
#include <carina/options.hpp>

namespace carina {
namespace {

template <class T> const T& value_of(const Options& options, std::string_view name) {
    for (const auto& [key, value] : options.values) {
        if (key == name && std::holds_alternative<T>(value)) {
            return std::get<T>(value);
        }
    }
    throw Error("the component reads an option '" + std::string(name) +
                "' that it did not declare with that type");
}

} // namespace

bool Options::flag(std::string_view name) const {
    return value_of<bool>(*this, name);
}
int64_t Options::integer(std::string_view name) const {
    return value_of<int64_t>(*this, name);
}
double Options::number(std::string_view name) const {
    return value_of<double>(*this, name);
}
const std::string& Options::text(std::string_view name) const {
    return value_of<std::string>(*this, name);
}
const std::vector<std::string>& Options::list(std::string_view name) const {
    return value_of<std::vector<std::string>>(*this, name);
}

} // namespace carina
