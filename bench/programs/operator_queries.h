#pragma once

#include <functional>
#include <string>
#include <vector>

#include "trident/topology.h"

// The same work as a plan and as SQL. Each gives one row, so that the answers can be compared.
struct Query {
  // Adds the second table, `u`, which the state "weights" also holds.
  using Weights = std::function<trident::Stream()>;

  std::string name;
  // The fields of the table `t` that it reads.
  trident::Fields fields;
  std::function<trident::Stream(const trident::Stream& t, const Weights& u)> build;
  std::string sql;
};

std::vector<Query> Queries();
