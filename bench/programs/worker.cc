// Serves word-count as a worker.
#include "drpc/worker.h"

#include "examples/word-count/word_count.h"

int main() { return drpc::Serve(WordCountTopology()); }
