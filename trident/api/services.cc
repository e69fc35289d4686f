#include "trident/services.h"

#include <cxxabi.h>

#include <cstdlib>
#include <ranges>

#include "trident/text/log.h"
#include "trident/text/message.h"

namespace trident {
namespace {

std::string NameOf(std::type_index type) {
  const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                         std::free);
  return name != nullptr ? name.get() : type.name();
}

}  // namespace

Services::~Services() {
  for (const auto& cleanup : std::views::reverse(cleanups_)) {
    try {
      cleanup();
    } catch (...) {
      Log(CurrentFailure("a Cleanup hook failed").ToString());
    }
  }
  cleanups_.clear();
  while (!made_.empty()) made_.pop_back();
}

void* Services::Find(std::type_index type) {
  for (const auto& [made_type, service] : made_) {
    if (made_type == type) return service.get();
  }
  // Taking the factory out keeps one that needs its own service from going round for ever.
  const auto factory = factories_.extract(type);
  if (factory.empty()) throw Error(Cat("no service of the type ", NameOf(type), " was provided, or it needs itself"));
  std::shared_ptr<void> service = factory.mapped()(*this);
  if (service == nullptr) throw Error(Cat("the service ", NameOf(type), " was made as null"));
  return made_.emplace_back(type, std::move(service)).second.get();
}

}  // namespace trident
