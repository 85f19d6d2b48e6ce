#include "config/document.hpp"

#include "host/names.hpp"

#include <carina/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

namespace carina {
namespace {

template <class T> bool parse_whole(const std::string& text, T& value) {
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    return result.ec == std::errc() && result.ptr == end;
}

} // namespace

std::string Location::text() const {
    return line == 0 ? *source : fmt::format("{}:{}:{}", *source, line, column);
}

void Location::fail(std::string_view message) const {
    throw Error(fmt::format("{}: {}", text(), message));
}

std::string Location::resolve(const std::string& path) const {
    if (line == 0 || path.starts_with('/')) {
        return path;
    }
    return source->substr(0, source->rfind('/') + 1) + path;
}

Location flag_location(const std::string& flag) {
    return {std::make_shared<const std::string>(flag)};
}

Node flag_value(const std::string& text, const std::string& flag) {
    return {.form = Node::Form::Scalar, .scalar = text, .where = flag_location(flag)};
}

const Node* Node::find(std::string_view name) const {
    const auto found = std::ranges::find(entries(), name, &Node::key);
    return found == children.end() ? nullptr : &*found;
}

Node* Node::find(std::string_view name) {
    return const_cast<Node*>(std::as_const(*this).find(name));
}

const Node& Node::at(std::string_view name) const {
    const Node* child = find(name);
    if (child == nullptr) {
        where.fail(fmt::format("the key '{}' is missing", name));
    }
    return *child;
}

void Node::allow_keys(const std::vector<std::string>& names) const {
    for (const Node& child : entries()) {
        if (std::ranges::find(names, child.key) == names.end()) {
            child.key_where.fail(fmt::format("unknown key '{}'{}{}", child.key,
                                             key.empty() ? "" : " in '" + key + "'",
                                             suggest(child.key, names)));
        }
    }
}

const std::vector<Node>& Node::entries() const {
    if (form != Form::Map && form != Form::Empty) {
        expected("a map of 'key: value' pairs");
    }
    return children;
}

const std::vector<Node>& Node::items() const {
    if (form != Form::List && form != Form::Empty) {
        expected("a list, such as [a, b]");
    }
    return children;
}

const std::string& Node::text() const {
    if (form != Form::Scalar) {
        expected("a single value");
    }
    return scalar;
}

bool Node::flag() const {
    const std::string word = lower_case(scalar);
    const bool set = word == "true" || word == "yes" || word == "on";
    if (!set && word != "false" && word != "no" && word != "off") {
        expected("true or false");
    }
    return set;
}

int64_t Node::integer(int64_t minimum, int64_t maximum) const {
    int64_t value = 0;
    if (!parse_whole(scalar, value)) {
        expected("a whole number");
    }
    if (value < minimum || value > maximum) {
        expected(fmt::format("from {} to {}", minimum, maximum));
    }
    return value;
}

double Node::number() const {
    double value = 0;
    if (!parse_whole(scalar, value) || !std::isfinite(value)) {
        expected("a number");
    }
    return value;
}

size_t Node::choice(const std::vector<std::string>& names) const {
    const auto found = std::ranges::find(names, lower_case(text()), lower_case);
    if (found == names.end()) {
        where.fail(fmt::format("unknown value '{}'{}{}", scalar,
                               key.empty() ? "" : " for '" + key + "'", suggest(scalar, names)));
    }
    return static_cast<size_t>(found - names.begin());
}

void Node::expected(std::string_view what) const {
    const std::string subject = key.empty() ? "this" : "'" + key + "'";
    if (form == Form::Empty) {
        (key.empty() ? where : key_where).fail(fmt::format("{} is empty; give {}", subject, what));
    }
    const std::string found = form == Form::Scalar ? fmt::format("'{:.60}'", scalar)
                              : form == Form::List ? "a list"
                                                   : "a map";
    where.fail(fmt::format("{} must be {}, not {}", subject, what, found));
}

} // namespace carina
