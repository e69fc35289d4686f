#include "trident/text/left_out.h"

#include "trident/error.h"
#include "trident/store.h"

namespace trident {

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::shared_ptr<const SharedStore> RedisStore(std::string /*url*/, std::string /*name*/) {
  throw Error(LeftOut("the Redis store", "REDIS"));
}

}  // namespace trident
