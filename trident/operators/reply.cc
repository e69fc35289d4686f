#include <atomic>

#include "trident/data/content.h"
#include "trident/data/json_writer.h"
#include "trident/operators/collect.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

struct ReplyPlan {
  ReplyForm form;
  Schema schema;
  Fields member_names;
};

// Lanes write JSON as the rows come, so a reply that is too large is refused before all its rows are made.
class Replier final : public Sink {
 public:
  Replier(Run& run, std::span<const Type> in, const ReplyPlan& plan)
      : run_(run), plan_(plan), rows_(run, in), pieces_(run, kPieceTypes), texts_(run) {}

  void Consume(const Chunk& in, Lane& lane) override {
    if (OneRow() && rows_seen_.fetch_add(in.rows, std::memory_order_relaxed) + in.rows > 1) {
      throw Error("the reply needs exactly one row, but there are several");
    }
    if (run_.call().typed_rows) {
      Count(TypedBytes(in));
      rows_.Append(in, lane);
    } else if (plan_.form == ReplyForm::kText) {
      const ValueView value = in[0][0];
      std::string text = value.has_text() ? std::string(value.text()) : ToJson(value);
      Count(text.size());
      run_.SetReply(std::move(text), value.type() == Type::kBytes);
    } else {
      Buffer<char>& text = texts_.Get(lane.index(), run_.budget());
      text.clear();
      WriteJsonRows(in, plan_.form == ReplyForm::kRows ? nullptr : &plan_.member_names, Limit(), text);
      // Each row ends in a comma, and the last gives way to the closing bracket.
      Count(text.size() - (OneRow() ? 1 : 0));
      const ValueView piece = std::string_view(text.data(), text.size());
      const Column column{Type::kString, &piece};
      pieces_.Append({{&column, 1}, 1}, lane);
    }
  }

  Work Finish(size_t round, Lane& /*lane*/) override {
    if (OneRow() && rows_seen_ == 0) throw Error("the reply needs exactly one row, but there is none");
    const bool typed = run_.call().typed_rows;
    if (round == 0) {
      if (Work work = (typed ? rows_ : pieces_).Join(); work.tasks != 0) return work;
    }
    if (typed) {
      run_.SetTable("", plan_.schema, rows_.all());
    } else if (plan_.form != ReplyForm::kText) {
      run_.SetReply(JoinPieces(), false);
    }
    return {};
  }

  void Reset() override {
    rows_.Reset();
    pieces_.Reset();
    rows_seen_.store(0, std::memory_order_relaxed);
    bytes_.store(0, std::memory_order_relaxed);
  }

 private:
  static constexpr std::array kPieceTypes = {Type::kString};

  static size_t TypedBytes(const Chunk& in) {
    size_t bytes = in.rows * (in.columns.size() + 1);
    for (const Column& column : in.columns) {
      for (size_t row = 0; row < in.rows && !column.is_numbers(); ++row) {
        const ValueView value = column.views()[row];
        bytes += value.has_text() ? value.text().size() : ContentBytes(value) / sizeof(ValueView);
      }
    }
    return bytes;
  }

  bool OneRow() const { return plan_.form == ReplyForm::kText || plan_.form == ReplyForm::kObject; }
  size_t Limit() const { return run_.options().max_reply_bytes; }

  void Count(size_t bytes) {
    const size_t opening = OneRow() ? 0 : 1;
    if (bytes_.fetch_add(bytes, std::memory_order_relaxed) + bytes + opening > Limit()) {
      throw Error(absl::StatusCode::kResourceExhausted, Cat("the reply is over its size limit of ", Limit(), " bytes"));
    }
  }

  std::string JoinPieces() {
    const Chunk pieces = pieces_.all();
    std::string text;
    text.reserve(bytes_.load(std::memory_order_relaxed) + 1);
    if (!OneRow()) text += '[';
    for (size_t row = 0; row < pieces.rows; ++row) text += pieces[0].views()[row].text();
    if (pieces.rows != 0) text.pop_back();
    if (!OneRow()) text += ']';
    return text;
  }

  Run& run_;
  const ReplyPlan& plan_;
  Collector rows_;
  Collector pieces_;
  PerLane<Buffer<char>> texts_;
  std::atomic<size_t> rows_seen_ = 0;
  std::atomic<size_t> bytes_ = 0;
};

class Outputter final : public Sink {
 public:
  Outputter(Run& run, std::span<const Type> in, const std::string& name, const Schema& schema)
      : run_(run), name_(name), schema_(schema), rows_(run, in) {}

  void Consume(const Chunk& in, Lane& lane) override { rows_.Append(in, lane); }

  Work Finish(size_t round, Lane& /*lane*/) override {
    if (round == 0) return rows_.Join();
    run_.SetTable(name_, schema_, rows_.all());
    return {};
  }

  void Reset() override { rows_.Reset(); }

 private:
  Run& run_;
  const std::string& name_;
  const Schema& schema_;
  Collector rows_;
};

Schema SchemaOf(const Graph& graph, const Flow& flow) {
  Schema schema;
  for (size_t field = 0; field < flow.ids.size(); ++field) {
    schema.push_back({flow.names[field], graph.TypeOf(flow.ids[field])});
  }
  return schema;
}

void AddSink(Graph& graph, const Flow& flow, std::string label, OperatorFactory make) {
  graph.Add({.role = Role::kSink,
             .label = std::move(label),
             .inputs = {{flow.node, flow.ids}},
             .slot = graph.AddOperator(std::move(make))});
}

}  // namespace

void AddReply(Graph& graph, const Flow& flow, ReplyForm form) {
  constexpr std::array<std::string_view, 4> kForms = {"rows", "text", "object", "objects"};
  AddSink(graph, flow, Cat("reply with the ", kForms[static_cast<size_t>(form)], " of ", Listed(flow.names)),
          [plan = ReplyPlan{form, SchemaOf(graph, flow), flow.names}](Run& run, std::span<const Type> in) {
            return std::make_unique<Replier>(run, in, plan);
          });
}

void AddOutput(Graph& graph, const Flow& flow, const std::string& name) {
  AddSink(graph, flow, Cat("output ", Quote(name), " ", Listed(flow.names)),
          [name, schema = SchemaOf(graph, flow)](Run& run, std::span<const Type> in) {
            return std::make_unique<Outputter>(run, in, name, schema);
          });
}

}  // namespace trident
