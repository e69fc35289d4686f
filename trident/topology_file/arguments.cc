#include "trident/topology_file/arguments.h"

#include <algorithm>
#include <map>
#include <set>

#include "trident/text/message.h"

namespace trident::yaml {
namespace {

// As if written in the file without quotes, though never read as a list or a map.
NodePtr FromOutside(const std::string& text, const Node& place, std::string_view what) {
  if (!IsUtf8(text)) place.Fail(Cat(what, " is not valid UTF-8"));
  return std::make_shared<Node>(
      Node{.kind = Node::Kind::kScalar, .line = place.line, .text = text, .bytes = text.size(), .from_outside = true});
}

class Substituter {
 public:
  Substituter(const TopologyFileOptions& options, bool& used_environment)
      : options_(options), used_environment_(used_environment) {}

  Substituted Run(const NodePtr& root) {
    for (size_t i = 0; root->kind == Node::Kind::kMap && i < root->items.size(); i += 2) {
      const std::string& key = root->items[i]->text;
      if (key == "arguments") Declare(*root->items[i + 1]);
      if (key == "states" || key == "streams" || key == "functions" || key == "jobs")
        sections_[root->items[i + 1].get()] = key;
    }
    const NodePtr written = Rewrite(root);
    for (const auto& [name, value] : options_.arguments) {
      if (!defaults_.contains(name) && !values_.contains(name)) {
        root->Fail(Cat("the file has no argument ", Quote(name), " to set", Suggest(name, Known())));
      }
    }
    std::map<std::string, std::string> arguments = options_.arguments;
    for (const auto& [name, value] : defaults_) {
      if (value->kind == Node::Kind::kNull) continue;
      const std::string text = value->items.empty() ? value->text : ToJson(value->ToValue());
      arguments.emplace(name, text);
      NoteMentions(text);
    }
    return {written, std::move(arguments), std::move(unready_jobs_), std::move(uses_)};
  }

 private:
  void Declare(const Node& arguments) {
    if (arguments.kind == Node::Kind::kNull) return;
    if (arguments.kind != Node::Kind::kMap) arguments.Fail("`arguments` is a map from names to their defaults");
    declarations_ = &arguments;
    for (size_t i = 0; i < arguments.items.size(); i += 2) defaults_[arguments.items[i]->text] = arguments.items[i + 1];
  }

  // An argument is not unused just because the default that names it has been overridden.
  void NoteMentions(const std::string& text) {
    for (size_t start = 0, end = 0; (start = text.find("${", end)) != std::string::npos;) {
      end = text.find('}', start);
      uses_[{"defaults", ""}].emplace("arguments", text.substr(start + 2, end - start - 2));
    }
  }

  std::vector<std::string> Known() const {
    std::vector<std::string> names;
    names.reserve(defaults_.size());
    for (const auto& [name, value] : defaults_) names.push_back(name);
    return names;
  }

  NodePtr Rewrite(const NodePtr& node) {
    if (node->kind == Node::Kind::kScalar) return node->text.find("${") == std::string::npos ? node : Expand(*node);
    if (node->items.empty() || node.get() == declarations_) return node;
    Node copy{.kind = node->kind, .line = node->line};
    const auto section =
        part_ == Part() && node->kind == Node::Kind::kMap ? sections_.find(node.get()) : sections_.end();
    for (size_t i = 0; i < node->items.size(); ++i) {
      const bool kept = node->kind == Node::Kind::kMap && (i % 2 == 0 || node->items[i - 1]->text == "lua");
      if (section != sections_.end() && i % 2 == 0) part_ = {section->second, node->items[i]->text};
      const NodePtr& item = node->items[i];
      const auto is_under = [&](std::string_view key) {
        return node->kind == Node::Kind::kMap && !kept && node->items[i - 1]->text == key;
      };
      const bool query = is_under("query") && item->kind == Node::Kind::kScalar && IsSql(*node);
      AddItem(copy, kept ? item : query ? Join(*item, Split(*item), true) : Rewrite(item));
      if (is_under("state")) Use({"states", copy.items.back()->text});
      if (is_under("function")) Use({"functions", copy.items.back()->text});
    }
    if (section != sections_.end()) part_ = {};
    return std::make_shared<Node>(std::move(copy));
  }

  bool IsSql(const Node& map) {
    for (size_t i = 0; i < map.items.size(); i += 2) {
      if (map.items[i]->text == "type") return Rewrite(map.items[i + 1])->text == "sql";
    }
    return false;
  }

  // The texts between its arguments, and those arguments, in turn.
  std::vector<NodePtr> Split(const Node& scalar) {
    std::vector<NodePtr> pieces;
    std::string text;
    const auto end_text = [&] {
      pieces.push_back(std::make_shared<Node>(Node{.kind = Node::Kind::kScalar, .text = std::exchange(text, "")}));
    };
    std::string_view rest = scalar.text;
    for (size_t start = 0; (start = rest.find("${")) != std::string_view::npos;) {
      text += rest.substr(0, start);
      if (start > 0 && rest[start - 1] == '$') {
        text += '{';
        rest.remove_prefix(start + 2);
        continue;
      }
      const size_t end = rest.find('}', start);
      if (end == std::string_view::npos) scalar.Fail("a ${ has no closing }; write $${ for the characters themselves");
      const std::string name(rest.substr(start + 2, end - start - 2));
      end_text();
      pieces.push_back(ValueOf(name, scalar));
      if (pieces.back()->kind != Node::Kind::kScalar && name.size() + 3 != scalar.text.size())
        scalar.Fail(Cat("the argument ", Quote(name), " is not text, so it cannot be part of one"));
      rest.remove_prefix(end + 1);
    }
    text += rest;
    end_text();
    return pieces;
  }

  static NodePtr Join(const Node& scalar, std::vector<NodePtr> pieces, bool query) {
    Node joined{.kind = Node::Kind::kScalar, .quoted = true, .line = scalar.line};
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (pieces[i]->from_outside && (joined.text.empty() || joined.text == "sqlite:")) {
        joined.from_outside = true;
        joined.folder = pieces[i]->folder;
      }
      if (!query || i % 2 == 0) joined.text += pieces[i]->text;
      joined.bytes += pieces[i]->text.size();
      if (joined.bytes > kMaxTopologyFileBytes)
        scalar.Fail(Cat("a value is over the limit of ", kMaxTopologyFileBytes, " bytes"));
    }
    if (query) joined.items = std::move(pieces);
    return std::make_shared<Node>(std::move(joined));
  }

  NodePtr Expand(const Node& scalar) {
    std::vector<NodePtr> pieces = Split(scalar);
    if (pieces.size() != 3 || !pieces[0]->text.empty() || !pieces[2]->text.empty())
      return Join(scalar, std::move(pieces), false);
    Node whole = *pieces[1];
    whole.line = scalar.line;
    return std::make_shared<Node>(std::move(whole));
  }

  void Use(Part used) { uses_[open_.empty() ? part_ : Part("arguments", open_.back())].insert(std::move(used)); }
  bool InJob() const { return part_.first == "jobs"; }

  NodePtr ValueOf(const std::string& name, const Node& place) {
    Use({"arguments", name});
    if (const auto known = values_.find(name); known != values_.end()) return known->second;
    if (name.starts_with("env:")) {
      used_environment_ = true;
      const std::string what = "the environment variable " + Quote(name.substr(4));
      const auto value = options_.environment ? options_.environment(name.substr(4)) : std::nullopt;
      if (!value) place.Fail(what + " is not set");
      return values_[name] = FromOutside(*value, place, what);
    }
    const auto declared = defaults_.find(name);
    if (const auto set = options_.arguments.find(name); set != options_.arguments.end()) {
      Node value = *FromOutside(set->second, place, "the argument " + Quote(name));
      if (options_.argument_folders.contains(name)) value.folder = &options_.argument_folders.at(name);
      // An argument whose default is in quotes is text, whatever it is set to.
      value.quoted = declared != defaults_.end() && declared->second->quoted &&
                     declared->second->text.find("${") == std::string::npos;
      return values_[name] = std::make_shared<Node>(std::move(value));
    }
    if (declared == defaults_.end() || declared->second->kind == Node::Kind::kNull) {
      const std::string misspelt = declared == defaults_.end() ? Suggest(name, Known()) : "";
      const FileError lack(place.line,
                           Cat("the argument ", Quote(name),
                               " has no value; give it a default under `arguments`, or use --set", misspelt));
      if (!InJob() || !misspelt.empty()) throw FileError(lack);
      unready_jobs_.emplace(part_.second, lack);
      return FromOutside("", place, "");
    }
    if (std::ranges::count(open_, name) != 0 || open_.size() == 16)
      place.Fail(Cat("the argument ", Quote(name), " is defined by itself, or through more than 16 others"));
    open_.push_back(name);
    NodePtr value = Rewrite(declared->second);
    open_.pop_back();
    // It may have been made without an argument that the job lacks.
    if (!InJob() || !unready_jobs_.contains(part_.second)) values_[name] = value;
    return value;
  }

  const TopologyFileOptions& options_;
  bool& used_environment_;
  const Node* declarations_ = nullptr;
  std::map<std::string, NodePtr> defaults_;
  std::map<std::string, NodePtr> values_;
  std::map<const Node*, std::string> sections_;
  // What is being rewritten, and within that the defaults of these arguments, the innermost last.
  Part part_;
  std::vector<std::string> open_;
  std::map<Part, std::set<Part>> uses_;
  std::map<std::string, FileError> unready_jobs_;
};

}  // namespace

std::map<std::string, std::string> Substituted::ArgumentsOfJob(const std::string& job) const {
  std::set<Part> reached;
  for (std::vector<Part> next = {{}, {"jobs", job}}; !next.empty();) {
    const auto used = uses.find(next.back());
    next.pop_back();
    if (used == uses.end()) continue;
    std::ranges::copy_if(used->second, std::back_inserter(next),
                         [&](const Part& part) { return reached.insert(part).second; });
  }
  std::map<std::string, std::string> own = arguments;
  for (const auto& [user, parts] : uses) {
    for (const Part& part : parts) {
      if (part.first == "arguments" && !reached.contains(part)) own.erase(part.second);
    }
  }
  return own;
}

Substituted Substitute(const NodePtr& root, const TopologyFileOptions& options, bool& used_environment) {
  return Substituter(options, used_environment).Run(root);
}

std::string Redact(std::string_view cause, std::string_view file) {
  std::string shown;
  for (size_t open = 0; (open = cause.find('"')) != std::string_view::npos;) {
    size_t close = open + 1;
    while (close < cause.size() && cause[close] != '"') close += cause[close] == '\\' ? 2 : 1;
    const std::string_view quoted = cause.substr(open + 1, close - open - 1);
    const bool suggested = cause.substr(0, open).ends_with("did you mean ");
    shown +=
        Cat(cause.substr(0, open),
            suggested || file.find(quoted) != std::string_view::npos ? Cat("\"", quoted, "\"") : "(a hidden value)");
    cause.remove_prefix(std::min(close + 1, cause.size()));
  }
  return shown += cause;
}

}  // namespace trident::yaml
