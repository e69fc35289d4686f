#include "trident/execution/run.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using FindCut = std::function<size_t(std::string_view, size_t)>;

// Cuts long strings into pieces of about a morsel's weight, which the lanes then share.
class Cut final : public Kernel {
 public:
  Cut(FindCut find, size_t piece_bytes) : find_(std::move(find)), piece_bytes_(piece_bytes) {}

  Progress Process(const Chunk& in, Output& out) override {
    for (size_t row = 0; row < in.rows; ++row) {
      ValueView rest = in[0].views()[row];
      while (rest.has_text() && rest.text().size() > 2 * piece_bytes_) {
        const std::string_view text = internal::TextOf(rest);
        const size_t cut = find_(text, piece_bytes_);
        *out[0].Extend<ValueView>(1) = text.substr(0, cut);
        out.origins().push_back(row);
        rest = text.substr(cut);
      }
      *out[0].Extend<ValueView>(1) = rest;
      out.origins().push_back(row);
    }
    return Progress::kDone;
  }

 private:
  FindCut find_;
  size_t piece_bytes_;
};

}  // namespace

Flow AddEach(Graph& graph, const Flow& flow, std::string_view verb, Names in, const Recipe<BoundFunction>& function,
             Names out) {
  BoundFunction bound = graph.Bind(function, flow, in, out);
  NodeId from = flow.node;
  ColumnIds args = flow.Find(in);
  if (bound.find_cut) {
    const auto make = [find = bound.find_cut](Lane& lane) {
      return std::make_unique<Cut>(find, 8 * lane.run().options().morsel_rows);
    };
    from = graph.AddKernel(Cat("cut ", Listed(in), " into morsels"), from, args,
                           {.types = {Type::kString}, .shape = Shape::kMany, .make = make, .cost = 0});
    args = graph.node(from).made;
  }
  const std::string label = Cat(verb, " ", function.name, " ", Listed(in), out.empty() ? "" : " -> " + Listed(out));
  const NodeId node = graph.AddKernel(label, from, std::move(args), std::move(bound));
  return flow.With(node, out, graph.node(node).made);
}

}  // namespace trident
