#include "trident/text/left_out.h"

#include "trident/error.h"
#include "trident/sql.h"

namespace trident {

// NOLINTBEGIN(performance-unnecessary-value-param)
SourceSpec SqlSource(SqlSourceOptions /*options*/) { throw Error(LeftOut("the sql source", "SQL")); }
SinkSpec SqlSink(SqlSinkOptions /*options*/) { throw Error(LeftOut("the sql sink", "SQL")); }
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace trident
