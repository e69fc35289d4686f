#include "trident/text/left_out.h"

#include "trident/error.h"
#include "trident/store.h"

namespace trident {

std::unique_ptr<Storage> OpenRocksDb(const std::filesystem::path& /*folder*/) {
  throw Error(LeftOut("the embedded store, which keeps all state but that with `store: memory`,", "ROCKS"));
}

}  // namespace trident
