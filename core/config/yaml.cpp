// Builds a Node from yaml-cpp's events rather than from its tree, so that a file past a limit is
// refused before it has cost anything.
#include "config/document.hpp"
#include "host/files.hpp"

#include <fmt/core.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

namespace carina {
namespace {

constexpr size_t deepest_nesting = 32;
constexpr size_t most_aliased_bytes = size_t{16} << 20;
constexpr std::streamsize longest_value_bytes = 512 << 10;

size_t footprint(const Node& node) {
    size_t bytes = sizeof(Node) + node.key.size() + node.scalar.size();
    for (const Node& child : node.children) {
        bytes += footprint(child);
    }
    return bytes;
}

/// For a syntax error: what editors and web pages put in a file, and its author cannot see.
std::string likely_cause(const std::string& text) {
    const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
    if (text.find('\0') != std::string::npos && !text.starts_with("\xFF\xFE")) {
        return "; this is not a text file";
    }
    if (has("```")) {
        return "; remove Markdown's ``` lines";
    }
    if (has("\n\t")) {
        return "; indent with spaces and not tabs";
    }
    return has("\u00a0") ? "; replace the no-break spaces (U+00A0) with plain ones" : "";
}

class TreeBuilder : public YAML::EventHandler, private std::stringbuf {
public:
    TreeBuilder(const std::string& source, bool has_lines)
        : source_(std::make_shared<const std::string>(source)), has_lines_(has_lines) {}

    Node parse(const std::string& text) {
        root_.where = locate(YAML::Mark());
        // To the parser that is all one line, so a comment would silently hide the rest.
        if (has_lines_ && text.find('\r') != std::string::npos &&
            text.find('\n') == std::string::npos) {
            root_.where.fail("end the lines with LF or CRLF, not CR alone");
        }
        str(text);
        std::istream stream(this);
        try {
            YAML::Parser parser(stream);
            if (parser.HandleNextDocument(*this)) {
                parser.HandleNextDocument(*this);
            }
        } catch (const YAML::Exception& error) {
            locate(error.mark).fail("not valid YAML: " + error.msg + likely_cause(text));
        }
        return std::move(root_);
    }

    void OnDocumentStart(const YAML::Mark& mark) override {
        if (std::exchange(started_, true)) {
            locate(mark).fail("a second YAML document starts here; there may only be one");
        }
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add({.where = locate(mark)}, anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end()) {
            locate(mark).fail("this alias stands inside the value that it names");
        }
        add(counted_copy(found->second), YAML::NullAnchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& value) override {
        add({.form = Node::Form::Scalar, .scalar = value, .where = locate(mark)}, anchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(Node::Form::List, mark, anchor);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(Node::Form::Map, mark, anchor);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Unfinished {
        Node node;
        YAML::anchor_t anchor;
        std::optional<Node> key; ///< That waits for its value.
        std::set<std::string> keys;
    };

    /// yaml-cpp holds all that is inside brackets, at 250 times its size, before the first event.
    std::streamsize xsgetn(char* to, std::streamsize count) override {
        bytes_since_event_ += count;
        if (bytes_since_event_ > longest_value_bytes) {
            (open_.empty() ? root_ : open_.back().node)
                .where.fail(fmt::format("a value in here is longer than the limit of {} KiB",
                                        longest_value_bytes >> 10));
        }
        return std::stringbuf::xsgetn(to, count);
    }

    [[nodiscard]] Location locate(const YAML::Mark& mark) const {
        return {source_, has_lines_ ? std::max(mark.line, 0) + 1 : 0, mark.column + 1};
    }

    Node counted_copy(const Node& node) {
        aliased_bytes_ += footprint(node);
        if (aliased_bytes_ > most_aliased_bytes) {
            node.where.fail(fmt::format("aliases expand to more than the limit of {} MiB",
                                        most_aliased_bytes >> 20));
        }
        return node;
    }

    void open(Node::Form form, const YAML::Mark& mark, YAML::anchor_t anchor) {
        if (open_.size() == deepest_nesting) {
            locate(mark).fail(
                fmt::format("nested deeper than the limit of {} levels", deepest_nesting));
        }
        open_.push_back({{.form = form, .where = locate(mark)}, anchor, {}, {}});
    }

    void close() {
        Unfinished last = std::move(open_.back());
        open_.pop_back();
        add(std::move(last.node), last.anchor);
    }

    void add(Node node, YAML::anchor_t anchor) {
        bytes_since_event_ = 0;
        if (anchor != YAML::NullAnchor) {
            anchors_[anchor] = counted_copy(node);
        }
        if (open_.empty()) {
            root_ = std::move(node);
            return;
        }
        Unfinished& parent = open_.back();
        if (parent.node.form == Node::Form::Map && !parent.key) {
            if (!parent.keys.insert(node.text()).second) {
                node.where.fail(fmt::format("the key '{}' is given twice", node.scalar));
            }
            parent.key = std::move(node);
            return;
        }
        if (parent.key) {
            node.key = std::move(parent.key->scalar);
            node.key_where = parent.key->where;
            parent.key.reset();
        }
        parent.node.children.push_back(std::move(node));
    }

    std::shared_ptr<const std::string> source_;
    bool has_lines_, started_ = false;
    Node root_;
    std::vector<Unfinished> open_;
    std::map<YAML::anchor_t, Node> anchors_;
    size_t aliased_bytes_ = 0;
    std::streamsize bytes_since_event_ = 0;
};

} // namespace

Node read_yaml(const std::string& path, size_t limit_bytes) {
    return TreeBuilder(path, true).parse(std::string(read_file(path, limit_bytes).text()));
}

Node parse_yaml_value(const std::string& text, const std::string& flag) {
    return TreeBuilder(flag, false).parse(text);
}

std::string yaml_scalar(const std::string& text) {
    YAML::Emitter emitter;
    emitter << YAML::Flow << YAML::BeginSeq << text << YAML::EndSeq;
    return {emitter.c_str() + 1, emitter.size() - 2};
}

} // namespace carina
