// The keys of each step that has any.
#pragma once

#include "trident/topology_file/shape.h"

namespace trident::yaml {

Shape EachShape();
Shape FilterShape();
Shape AggregateShape();
Shape FirstNShape();
Shape SortShape();
Shape ReadShape();
Shape MergeShape();
Shape JoinShape();
Shape StateQueryShape();
Shape StateScanShape();
Shape PersistentAggregateShape();
Shape StateUpdateShape();
Shape StateClearShape();
Shape WindowShape();
Shape CallShape();
Shape PeekShape();
Shape SinkStepShape();
Shape ReplyShape();

// The type of sink that only a step can have.
Key StateSink();

}  // namespace trident::yaml
