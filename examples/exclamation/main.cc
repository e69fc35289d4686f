// Storm's first DRPC example. On a running server:
//
//   drpc deploy --name exclamation --program build/bin/exclamation --workers 3
//   drpc execute exclamation china
#include <drpc/worker.h>
#include <trident/linear.h>

#include <string>
#include <string_view>

struct ExclaimBolt {
  void Execute(std::string_view args, trident::Emitter<std::string>& out) const { out.Emit(std::string(args) + "!"); }
};

int main() {
  trident::LinearDrpcTopologyBuilder builder("exclamation");
  builder.AddBolt(ExclaimBolt(), {"result"}, 3);
  return drpc::Serve(builder.CreateTopology());
}
