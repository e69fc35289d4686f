// The protocol of Storm's DRPC daemon. The names of methods and the numbers of fields are Storm's.
namespace cpp drpc.storm

enum DRPCExceptionType {
  INTERNAL_ERROR = 0,
  SERVER_SHUTDOWN = 1,
  SERVER_TIMEOUT = 2,
  FAILED_REQUEST = 3
}

exception DRPCExecutionException {
  1: required string msg
  2: optional DRPCExceptionType type
}

// The same on the wire. Thrift's compiler writes C++ that does not build for an argument that is an exception.
struct DRPCFailure {
  1: required string msg
  2: optional DRPCExceptionType type
}

exception AuthorizationException {
  1: required string msg
}

// Both are empty when no call is waiting.
struct DRPCRequest {
  1: required string func_args
  2: required string request_id
}

// For callers.
service DistributedRPC {
  string execute(1: string functionName, 2: string funcArgs)
      throws (1: DRPCExecutionException e, 2: AuthorizationException aze)
}

// For the topologies that serve functions.
service DistributedRPCInvocations {
  DRPCRequest fetchRequest(1: string functionName) throws (1: AuthorizationException aze)
  void result(1: string id, 2: string result) throws (1: AuthorizationException aze)
  void failRequest(1: string id) throws (1: AuthorizationException aze)
  void failRequestV2(1: string id, 2: DRPCFailure e) throws (1: AuthorizationException aze)
}
