#include "drpc-server/console/service.h"

#include <algorithm>
#include <utility>

#include "client/wire/rows.h"
#include "client/wire/transport.h"
#include "drpc-server/admin/admin_only.h"
#include "drpc-server/console/top_entries.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/grpc/reply_rows.h"
#include "drpc-server/monitor/profile.h"
#include "drpc/v1/console.grpc.pb.h"
#include "trident/text/message.h"

namespace drpc::console {
namespace {

using grpc::ServerContext;

constexpr size_t kMostRows = 1000;
constexpr size_t kUsualRows = 100;
// How soon a caller that has gone is noticed.
constexpr std::chrono::milliseconds kWait(100);

// Throws trident::Error.
trident::Table RowsOf(const v1::ProfileResponse& reply) {
  if (reply.has_rows()) {
    absl::StatusOr<trident::Table> rows = wire::DecodeRows(reply.rows());
    if (!rows.ok()) throw trident::Error(rows.status());
    return *std::move(rows);
  }
  trident::TableBuilder one({{"result"}});
  one.Add({reply.has_data() ? trident::ValueView(trident::Bytes{reply.data()}) : trident::ValueView(reply.result())});
  return std::move(one).Finish();
}

class ConsoleService final : public v1::Console::Service, AdminOnly {
 public:
  ConsoleService(const Survey& survey, Invitations& invitations, bool tls)
      : AdminOnly(survey.gateway().access()), survey_(survey), invitations_(invitations), tls_(tls) {}

  grpc::Status Invite(ServerContext* context, const v1::InviteRequest* /*request*/,
                      grpc::ServerWriter<v1::Invitation>* writer) override {
    return AsAdmin(context, [&] {
      const auto invited = invitations_.Invite();
      if (!invited.ok()) return invited.status();
      v1::Invitation invitation;
      invitation.set_ticket((*invited)->ticket);
      invitation.set_http_port((*invited)->http_port);
      invitation.set_tls(tls_);
      writer->Write(invitation);
      while (!context->IsCancelled() && !invitations_.Await(**invited, kWait)) {
        if (survey_.gateway().draining()) return ShuttingDown();
        if (trident::Clock::now() > (*invited)->expiry)
          return absl::DeadlineExceededError("no browser signed in within a minute");
      }
      return absl::OkStatus();
    });
  }

  grpc::Status Try(ServerContext* context, const v1::TryRequest* request, v1::TryResponse* response) override {
    return AsAdmin(context, [&] {
      v1::ProfileRequest call;
      call.set_function(request->function());
      call.set_args(request->args());
      call.set_typed_rows(true);
      const v1::ProfileResponse reply = ProfileCall(survey_, call, [context] { return context->IsCancelled(); });
      response->set_seconds(reply.seconds());
      *response->mutable_plan() = reply.plan();
      if (reply.code() != 0) {
        const absl::Status failure = Presentable({static_cast<absl::StatusCode>(reply.code()), reply.cause()});
        response->set_code(absl::StatusCodeToString(failure.code()));
        response->set_cause(std::string(failure.message()));
        return absl::OkStatus();
      }
      const trident::Table rows = RowsOf(reply);
      response->set_total_rows(rows.size());
      const std::span<const trident::Column> columns = rows.chunk().columns;
      return Encode({rows.schema(), {columns.begin(), columns.end()}, std::min(rows.size(), kMostRows), nullptr},
                    *response->mutable_rows());
    });
  }

  grpc::Status TopEntries(ServerContext* context, const v1::TopEntriesRequest* request,
                          v1::TopEntriesResponse* response) override {
    return AsAdmin(context, [&] {
      if (request->limit() > kMostRows)
        return absl::InvalidArgumentError(trident::Cat("the limit is at most ", kMostRows));
      const OpenStates states(survey_.deployments().stores().Find(request->state().deployment()));
      const Top top = FindTop(states, states.Find(request->state().name()),
                              {request->by(), request->ascending(),
                               request->limit() == 0 ? kUsualRows : request->limit(), request->containing()},
                              [&] { return context->IsCancelled(); });
      response->set_entries(top.entries);
      response->set_by(top.by);
      return Encode(top.rows, *response->mutable_rows());
    });
  }

 private:
  absl::Status Encode(const trident::Table& table, v1::Rows& rows) const {
    const auto encoded = EncodeReplyRows(table, survey_.gateway().engine().options().max_reply_bytes);
    if (!encoded.ok()) return encoded.status();
    return rows.ParseFromString(*encoded) ? absl::OkStatus()
                                          : absl::OutOfRangeError("a value is nested too deeply for Protobuf");
  }

  const Survey& survey_;
  Invitations& invitations_;
  bool tls_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeService(const Survey& survey, Invitations& invitations, bool tls) {
  return std::make_shared<ConsoleService>(survey, invitations, tls);
}

}  // namespace drpc::console
