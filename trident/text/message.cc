#include "trident/text/message.h"

#include <new>

#include "trident/text/queue_full.h"

namespace trident {

std::string Counted(size_t count, std::string_view noun) { return Cat(count, " ", noun, count == 1 ? "" : "s"); }

std::string Listed(std::span<const std::string> names) {
  constexpr size_t kMostListed = 40;
  std::string out = "[";
  for (size_t i = 0; i < names.size() && i < kMostListed; ++i) out += Cat(i == 0 ? "" : ", ", names[i]);
  return out + (names.size() > kMostListed ? ", ...]" : "]");
}

std::string Describe(ValueView value) {
  if (value.is_null()) return "null";
  if (value.has_items()) return Cat("a ", TypeName(value.type()));
  return Cat("the ", TypeName(value.type()), " ", value.has_text() ? Quote(value.text()) : ToJson(value));
}

absl::Status CurrentFailure(std::string_view where) {
  const auto failure = [where](absl::StatusCode code, std::string_view cause) {
    return absl::Status(code == absl::StatusCode::kOk ? absl::StatusCode::kUnknown : code,
                        Cat(where, where.empty() ? "" : ": ", cause));
  };
  try {
    throw;
  } catch (const QueueFullError& error) {
    return QueueFull(failure(error.code(), error.what()).message());
  } catch (const Error& error) {
    return failure(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return failure(absl::StatusCode::kResourceExhausted, "the system is out of memory");
  } catch (const std::exception& error) {
    return failure(absl::StatusCode::kInvalidArgument, error.what());
  } catch (...) {
    return failure(absl::StatusCode::kInvalidArgument, "threw something that is not a std::exception");
  }
}

}  // namespace trident
