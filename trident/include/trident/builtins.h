// The built-in functions, filters and aggregators. docs/topology-files.md says what each does. A bad setting is an
// error when the topology is compiled.
#pragma once

#include <string>
#include <vector>

#include "trident/aggregator.h"
#include "trident/function.h"

namespace trident {

Function Split(std::string separator = " ");
Function SplitAtPattern(std::string pattern);
Function Words();
Function Explode();

Function Lower();
Function Upper();
Function Trim();
Function Length();
Function Append(std::string text);
Function Regex(std::string pattern);

Function JsonRows();
// Without `paths`, the `out` names are the paths.
Function JsonFields(std::vector<std::string> paths = {});

Function ToInt();
Function ToDouble();
Function ToString();
// `format` is as for strptime; without one, ISO 8601.
Function ToTime(std::string format = "");
Function Now();
Function Constant(Value value);

Predicate NotNull();
Predicate Equals();
// `op` is one of == != < <= > >=.
Predicate CompareTo(std::string op, Value value);
Predicate Matches(std::string pattern);
// Keeps exactly the rows that `predicate` drops.
Predicate Negate(Predicate predicate);

Aggregator Count();
Aggregator One();
Aggregator Sum();
Aggregator Avg();
Aggregator Min();
Aggregator Max();
Aggregator CountDistinct();
// `p` is a fraction below 1 or a percentage above 1.
Aggregator Percentile(double p);
Aggregator Collect();

}  // namespace trident
