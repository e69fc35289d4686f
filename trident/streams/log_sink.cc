#include <vector>

#include "trident/sink.h"

namespace trident {
namespace {

class Logging final : public StreamSink {
 public:
  Logging(const SinkContext& context, Schema schema) : log_(context.log), schema_(std::move(schema)) {}

  void Write(const Chunk& rows) override {
    std::vector<ValueView> fields;
    for (size_t row = 0; row < rows.rows; ++row) {
      fields.clear();
      for (size_t field = 0; field < schema_.size(); ++field)
        fields.insert(fields.end(), {schema_[field].name, rows[field][row]});
      log_(ToJson(ValueView::Map(fields)));
    }
  }

 private:
  std::function<void(std::string_view)> log_;
  Schema schema_;
};

}  // namespace

SinkSpec LogSink() {
  return {.description = "the log",
          .delivery = Delivery::kAtLeastOnce,
          .open = [](const SinkContext& context, const Schema& schema) {
            return std::make_unique<Logging>(context, schema);
          }};
}

}  // namespace trident
