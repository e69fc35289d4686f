// The server's end of one worker's stream.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "drpc-server/workers/pool.h"
#include "drpc/v1/worker.grpc.pb.h"

namespace drpc {

using WorkerStream = grpc::ServerReaderWriter<v1::ToWorker, v1::FromWorker>;

// Reads and checks the worker's hello. The member has no name yet. One that `has_streams` needs no function.
absl::StatusOr<std::shared_ptr<Member>> Greet(grpc::ServerContext& context, WorkerStream& stream,
                                              bool has_streams = false);

// Serves a member that has joined `pool`, on this thread and one more, until its stream has ended and it has left.
void Converse(const std::shared_ptr<Pool>& pool, const std::shared_ptr<Member>& member, WorkerStream& stream);

}  // namespace drpc
