// One stock gRPC caller: makes blocking unary calls, one after another, and prints their median time and their result.
#include <google/protobuf/util/json_util.h>
#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include "echo.grpc.pb.h"

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

std::string Call(drpc::v1::Drpc::Stub& stub, const drpc::v1::ExecuteRequest& request) {
  grpc::ClientContext context;
  drpc::v1::ExecuteResponse response;
  const grpc::Status status = stub.Execute(&context, request, &response);
  if (!status.ok()) throw std::runtime_error(status.error_message());
  return response.result();
}

// The first call, which connects, is not timed.
drpc::v1::Timing Time(drpc::v1::Drpc::Stub& stub, const drpc::v1::ExecuteRequest& request, Seconds duration) {
  drpc::v1::Timing timing;
  timing.set_result(Call(stub, request));
  std::vector<Seconds> times;
  const auto end = Clock::now() + duration;
  do {
    const auto start = Clock::now();
    if (Call(stub, request) != timing.result()) throw std::runtime_error("the calls gave different answers");
    times.emplace_back(Clock::now() - start);
  } while (Clock::now() < end);
  std::ranges::sort(times);
  timing.set_p50_us(times[times.size() / 2].count() * 1e6);
  return timing;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: bench-grpc-caller ADDRESS FUNCTION ARGS_FILE SECONDS");
  std::ifstream file(argv[3], std::ios::binary);
  if (!file) throw std::runtime_error(std::string("cannot read ") + argv[3]);
  drpc::v1::ExecuteRequest request;
  request.set_function(argv[2]);
  request.mutable_args()->assign(std::istreambuf_iterator<char>(file), {});

  grpc::ChannelArguments any_size;
  any_size.SetMaxReceiveMessageSize(-1);
  const auto stub =
      drpc::v1::Drpc::NewStub(grpc::CreateCustomChannel(argv[1], grpc::InsecureChannelCredentials(), any_size));
  const drpc::v1::Timing timing = Time(*stub, request, Seconds(std::stod(argv[4])));

  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(timing, &json, options).ok()) return 1;
  std::cout << json << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
