#include "trident/text/left_out.h"

#include "trident/error.h"
#include "trident/files.h"

namespace trident {

// NOLINTBEGIN(performance-unnecessary-value-param)
SourceSpec FileSource(FileSourceOptions /*options*/) { throw Error(LeftOut("the file source", "FILES")); }
SinkSpec FileSink(FileSinkOptions /*options*/) { throw Error(LeftOut("the sink for files and stdout", "FILES")); }
// NOLINTEND(performance-unnecessary-value-param)
SinkSpec StdoutSink(std::optional<FileFormat> /*format*/) { return FileSink({}); }

}  // namespace trident
