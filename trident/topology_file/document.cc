#include "trident/topology_file/document.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // Or clang-tidy takes the YAML::Node that parser.h declares for a mistake.
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <set>
#include <sstream>

#include "absl/strings/ascii.h"
#include "trident/text/message.h"
#include "trident/text/printable.h"
#include "trident/topology_file.h"

namespace trident::yaml {
namespace {

constexpr size_t kMostNodes = 500'000;
constexpr size_t kMostBytes = 4 * kMaxTopologyFileBytes;

[[noreturn]] void FailTooDeep(int line) {
  throw FileError(line, Cat("values nest deeper than the limit of ", kMaxNesting));
}

[[noreturn]] void FailTooMany(int line) {
  throw FileError(line, Cat("the file is over the limit of ", kMostNodes, " values or ", kMostBytes,
                            " bytes, with aliases and arguments written out"));
}

std::optional<Value> AsNumber(const Node& node) {
  std::string_view text = node.text;
  const bool negative = text.starts_with('-');
  const std::string_view digits = text.substr(negative || text.starts_with('+') ? 1 : 0);
  if (digits == ".inf" || digits == ".Inf" || digits == ".INF")
    return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
  if (text == ".nan" || text == ".NaN" || text == ".NAN") return std::numeric_limits<double>::quiet_NaN();
  if (digits.empty() || (!absl::ascii_isdigit(digits[0]) && digits[0] != '.')) return std::nullopt;
  if (!negative) text = digits;

  int base = 10;
  if (node.text.size() > 2 && (node.text.starts_with("0x") || node.text.starts_with("0o")) && node.text[2] != '-') {
    base = text[1] == 'x' ? 16 : 8;
  }
  int64_t whole = 0;
  if (const auto read = std::from_chars(text.begin() + (base == 10 ? 0 : 2), text.end(), whole, base);
      read.ptr == text.end()) {
    if (read.ec != std::errc())
      node.Fail(Cat(Quote(node.text), " overflows a 64-bit int; put it in quotes if it is text"));
    return whole;
  }
  double real = 0;
  const auto read = std::from_chars(text.begin(), text.end(), real);
  if (read.ptr != text.end()) return std::nullopt;
  if (read.ec != std::errc()) node.Fail(Cat(Quote(node.text), " is beyond a double; put it in quotes if it is text"));
  return real;
}

class Builder final : public YAML::EventHandler {
 public:
  NodePtr root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a missing value is that of whatever follows it.
    const bool after_key =
        !open_.empty() && open_.back().node.kind == Node::Kind::kMap && open_.back().node.items.size() % 2 == 1;
    Add({.line = after_key ? open_.back().node.items.back()->line : mark.line + 1}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw FileError(mark.line + 1, "an alias is inside the value that it names");
    Attach(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node{Node::Kind::kScalar, tag == "!" || tag == "tag:yaml.org,2002:str", mark.line + 1, value};
    node.bytes = value.size();
    if (!node.quoted && tag != "?" && !tag.starts_with("tag:yaml.org,2002:"))
      node.Fail("a value that starts with ! needs quotes");
    if (!IsUtf8(value)) node.Fail(Cat(Quote(value), " is not valid UTF-8; save the file as UTF-8"));
    Add(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Node::Kind::kList, mark, anchor);
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Node::Kind::kMap, mark, anchor);
  }
  void OnMapEnd() override {
    CheckKeys(open_.back().node);
    Close();
  }

 private:
  struct Frame {
    Node node;
    YAML::anchor_t anchor;
  };

  // Also writes out `<<`, whose entries give way to the map's own.
  static void CheckKeys(Node& map) {
    std::set<std::string_view> keys;
    const std::vector<NodePtr> items = std::exchange(map.items, {});
    std::vector<NodePtr> merged;
    for (size_t i = 0; i < items.size(); i += 2) {
      const Node& key = *items[i];
      if (key.kind != Node::Kind::kScalar) key.Fail("a key must be a name; null and ~ need quotes to be one");
      if (!keys.insert(key.text).second) key.Fail(Cat("the key ", Quote(key.text), " is repeated"));
      if (key.text == "<<" && !key.quoted) {
        merged = items[i + 1]->kind == Node::Kind::kList ? items[i + 1]->items : std::vector{items[i + 1]};
      } else {
        map.items.insert(map.items.end(), {items[i], items[i + 1]});
      }
    }
    for (const NodePtr& other : merged) {
      if (other->kind != Node::Kind::kMap) other->Fail("<< takes a map or a list of maps");
      for (size_t i = 0; i < other->items.size(); i += 2) {
        if (keys.insert(other->items[i]->text).second)
          map.items.insert(map.items.end(), {other->items[i], other->items[i + 1]});
      }
    }
  }

  void Open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == kMaxNesting) FailTooDeep(mark.line + 1);
    open_.push_back({{.kind = kind, .line = mark.line + 1, .depth = 1}, anchor});
  }

  void Close() {
    Frame frame = std::move(open_.back());
    open_.pop_back();
    Add(std::move(frame.node), frame.anchor);
  }

  void Add(Node node, YAML::anchor_t anchor) {
    const auto shared = std::make_shared<const Node>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = shared;
    Attach(shared);
  }

  void Attach(const NodePtr& node) {
    if (!open_.empty()) {
      AddItem(open_.back().node, node);
    } else if (root_->kind == Node::Kind::kNull) {
      root_ = node;
    } else if (node->kind != Node::Kind::kNull) {
      node->Fail("a second YAML document starts here, but the file may have only one");
    }
  }

  NodePtr root_ = std::make_shared<Node>();
  std::vector<Frame> open_;
  std::map<YAML::anchor_t, NodePtr> anchors_;
};

std::string Hint(std::string_view text, int line) {
  // The error that this causes shows only on a later line.
  if (const size_t space = text.find(":\u00A0"); space != std::string_view::npos) {
    return Cat("; line ", std::ranges::count(text.substr(0, space), '\n') + 1, " has a no-break space after a colon");
  }
  for (; line > 1 && text.find('\n') != std::string_view::npos; --line) text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, text.find('\n'));
  if (text.substr(0, text.find_first_not_of(" \t")).find('\t') != std::string_view::npos)
    return "; indent with spaces, not tabs";
  if (text.starts_with("```")) return "; remove the Markdown fence";
  for (const std::string_view bare : {" ${", "[${", ": >", ": !"}) {
    if (text.find(bare) != std::string_view::npos)
      return R"(; inside {} and [], YAML needs quotes around "${n}", ">=" and "!=")";
  }
  return "";
}

}  // namespace

Value Node::ToValue() const {
  if (kind == Kind::kNull) return {};
  if (kind == Kind::kScalar) {
    if (quoted) return text;
    if (text == "true" || text == "True" || text == "TRUE") return true;
    if (text == "false" || text == "False" || text == "FALSE") return false;
    const std::optional<Value> number = AsNumber(*this);
    return number ? *number : Value(text);
  }
  Row values;
  for (const NodePtr& item : items) {
    values.push_back(kind == Kind::kMap && values.size() % 2 == 0 ? Value(item->text) : item->ToValue());
  }
  const std::vector<ValueView> views(values.begin(), values.end());
  return kind == Kind::kMap ? ValueView::Map(views) : ValueView::List(views);
}

void AddItem(Node& parent, NodePtr item) {
  parent.nodes += item->nodes;
  parent.bytes += item->bytes;
  parent.depth = std::max(parent.depth, item->depth + 1);
  if (parent.nodes > kMostNodes || parent.bytes > kMostBytes) FailTooMany(parent.line);
  if (parent.depth > kMaxNesting) FailTooDeep(parent.line);
  parent.items.push_back(std::move(item));
}

NodePtr Parse(std::string_view text) {
  if (text.size() > kMaxTopologyFileBytes)
    throw FileError(1, Cat("the file is over the limit of ", kMaxTopologyFileBytes, " bytes"));
  // yaml-cpp holds every token of a [] or {} before it reports the first, so their number is checked here.
  if (std::cmp_greater(std::ranges::count_if(text, [](char c) { return c == '[' || c == '{' || c == ','; }),
                       kMostNodes))
    FailTooMany(1);
  // yaml-cpp does not take a lone CR for the end of a line, as YAML does. UTF-16, which has zero bytes, is left alone.
  std::string lines(text);
  if (text.find_first_of({"\n\0", 2}) == std::string_view::npos) std::ranges::replace(lines, '\r', '\n');
  std::istringstream stream(lines);
  Builder builder;
  try {
    YAML::Parser parser(stream);
    // yaml-cpp 0.7 reports an empty document for ever at some stray characters.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 100) throw FileError(1, "this is not YAML: there is stray punctuation outside any value");
    }
  } catch (const YAML::DeepRecursion& error) {
    FailTooDeep(error.mark.line + 1);
  } catch (const YAML::Exception& error) {
    const int line = std::max(error.mark.line + 1, 1);
    throw FileError(line, Cat("this is not YAML: ", Printable(error.msg), Hint(lines, line)));
  }
  return builder.root();
}

}  // namespace trident::yaml
