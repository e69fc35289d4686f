// The `sql` source and sink.
#include "trident/sql.h"
#include "trident/text/message.h"
#include "trident/topology_file/connectors.h"

namespace trident::yaml {
namespace {

constexpr std::string_view kSqlite = "sqlite:";

Key UrlKey() { return {"url", shape::Text(), "sqlite:PATH or postgresql://...", kRequired}; }

std::string ReadUrl(const Setting& url, const FileContext& context, bool input) {
  if (!url.Text().starts_with(kSqlite)) return url.Text();
  const std::string path = url.Text().substr(kSqlite.size());
  return Cat(kSqlite, input ? context.InputPath(url, path) : context.OutputPath(url, path));
}

// Puts a query together from its text and its arguments, which become parameters. One that stands in a string turns
// that whole string into a parameter.
class QueryBuilder {
 public:
  explicit QueryBuilder(SqlSourceOptions& options) : options_(options) {}

  void AddText(std::string_view text) {
    while (!text.empty()) text.remove_prefix(closer_.empty() ? ReadCode(text) : ReadEnclosed(text));
  }

  void AddArgument(const Node& argument) {
    if (closer_ == "'") {
      string_ += argument.text;
      string_has_argument_ = true;
    } else if (closer_ == "\"") {
      throw Error("an argument in a query is bound as a value, so it cannot be a name in double quotes");
    } else if (closer_.empty()) {
      Bind(ValueOf(argument));
    }
  }

 private:
  // PostgreSQL reads a parameter's text as the type that its place needs. A code such as 007 is no number.
  Value ValueOf(const Node& argument) const {
    const Value value = argument.ToValue();
    const bool code = value.type() == Type::kInt && ToText(value) != argument.text;
    return code || !options_.url.starts_with(kSqlite) ? argument.text : value;
  }

  void Bind(Value value) {
    options_.parameters.push_back(std::move(value));
    options_.query += Cat(" $", options_.parameters.size(), " ");
  }

  // These return how many characters they took.
  size_t ReadCode(std::string_view text) {
    size_t taken = 1;
    if (text.starts_with("--") || text.starts_with("/*")) {
      closer_ = text[0] == '-' ? "\n" : "*/";
      taken = 2;
    } else if (text[0] == '\'' || text[0] == '"') {
      closer_ = text[0];
      string_start_ = options_.query.size();
      string_.clear();
    }
    options_.query += text.substr(0, taken);
    return taken;
  }

  size_t ReadEnclosed(std::string_view text) {
    const bool doubled = closer_ == "'" && text.starts_with("''");
    const bool closes = !doubled && text.starts_with(closer_);
    const size_t taken = doubled ? 2 : closes ? closer_.size() : 1;
    options_.query += text.substr(0, taken);
    if (closes) {
      closer_.clear();
    } else {
      string_ += text[0];
    }
    if (closes && std::exchange(string_has_argument_, false)) {
      options_.query.resize(string_start_);
      Bind(string_);
    }
    return taken;
  }

  SqlSourceOptions& options_;
  std::string closer_;  // What ends the string, name or comment that is open.
  std::string string_;
  size_t string_start_ = 0;
  bool string_has_argument_ = false;
};

Keys SqlSourceKeys() {
  return {
      UrlKey(),
      {"query", shape::Text(), "One statement that only reads; an argument in it is bound as a value", kRequired},
      {"fields", FieldsShape(), "Picks and types the columns"},
  };
}

Keys SqlSinkKeys() {
  return {
      UrlKey(),
      {"table", shape::Text(), "It has a column for each field", kRequired},
      {"mode", shape::Choice({"append", "upsert", "replace"}), "What becomes of the rows that are there [append]"},
      {"keys", shape::Names(), "For upsert: columns with a unique index [the primary key]"},
  };
}

SourceSpec ReadSqlSource(const Settings& sql, const FileContext& context) {
  SqlSourceOptions options{.url = ReadUrl(sql.Get("url"), context, true)};
  const Setting query = sql.Get("query");
  if (query.Text().empty()) {
    query.node().Fail("`query` needs SQL of its own; an argument in it is bound as a value, and never read as SQL");
  }
  const std::vector<NodePtr>& pieces = query.node().items;
  QueryBuilder builder(options);
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i % 2 == 0) {
      builder.AddText(pieces[i]->text);
    } else {
      builder.AddArgument(*pieces[i]);
    }
  }
  if (const auto fields = sql.Find("fields")) options.fields = ReadFields(*fields, Type::kAny);
  return SqlSource(std::move(options));
}

SinkSpec ReadSqlSink(const Settings& sql, const FileContext& context) {
  SqlSinkOptions options{
      .url = ReadUrl(sql.Get("url"), context, false), .table = sql.Get("table").Text(), .keys = sql.Names("keys")};
  if (const auto mode = sql.Find("mode")) options.mode = static_cast<SqlMode>(mode->OneOf("mode"));
  return SqlSink(std::move(options));
}

}  // namespace

Connector<SourceSpec> SqlSourceConnector() {
  return {"sql", "Reads the rows of a query", SqlSourceKeys(), ReadSqlSource};
}

Connector<SinkSpec> SqlSinkConnector() { return {"sql", "Writes to a table that exists", SqlSinkKeys(), ReadSqlSink}; }

}  // namespace trident::yaml
