// A YAML document as a plain tree in which every key and value knows where it was written.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace carina {

struct Location {
    std::shared_ptr<const std::string> source; ///< A file, or a flag of the command line.
    int line = 0, column = 0;                  ///< From 1; 0 on the command line.

    [[nodiscard]] std::string text() const;
    /// Throws `Error` with "file:line:column: message".
    [[noreturn]] void fail(std::string_view message) const;
    /// A path that was written here: relative to the file, or else to the working folder.
    [[nodiscard]] std::string resolve(const std::string& path) const;
};

/// The readers throw, with the location, if the node is not what they read.
struct Node {
    enum class Form : uint8_t { Empty, Scalar, List, Map };

    Form form = Form::Empty;
    std::string key; ///< In its parent, if that is a map.
    std::string scalar;
    std::vector<Node> children;
    Location where, key_where;

    [[nodiscard]] const Node* find(std::string_view name) const;
    [[nodiscard]] Node* find(std::string_view name);
    [[nodiscard]] const Node& at(std::string_view name) const;
    /// Refuses any other key, naming the nearest.
    void allow_keys(const std::vector<std::string>& names) const;

    [[nodiscard]] const std::vector<Node>& entries() const; ///< Of a map.
    [[nodiscard]] const std::vector<Node>& items() const;   ///< Of a list.
    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool flag() const;
    [[nodiscard]] int64_t integer(int64_t minimum = INT64_MIN, int64_t maximum = INT64_MAX) const;
    [[nodiscard]] double number() const;
    /// Which of `names` it is, in any letter case.
    [[nodiscard]] size_t choice(const std::vector<std::string>& names) const;

    /// "'macs' must be <expected>, not <what it is>".
    [[noreturn]] void expected(std::string_view what) const;
};

Location flag_location(const std::string& flag);
/// A word of the command line, to be read with the same messages as a file's.
Node flag_value(const std::string& text, const std::string& flag);

/// Refuses a file past the limits on size, nesting and aliases, or with a key twice in a map.
Node read_yaml(const std::string& path, size_t limit_bytes);
/// The same for the value of a flag, to which errors then point.
Node parse_yaml_value(const std::string& text, const std::string& flag);
/// `text` as a YAML scalar that reads back the same, also inside brackets.
std::string yaml_scalar(const std::string& text);

} // namespace carina
