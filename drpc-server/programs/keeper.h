// The small process between a server and each process of a program. It adopts all that the program leaves behind, and
// kills them when the program ends or the server goes, however that happens.
//
// A keeper is the server's own executable, run with the arguments {kKeeperName, FOLDER, PROGRAM}, which never reaches
// main(). So an embedded server needs no file beside it, and a large server's memory is not copied as by fork().
#pragma once

#include <cstdint>

namespace drpc {

extern const char* const kKeeperName;

// A keeper's socket to its server. Any message on it asks for SIGTERM, and its end for SIGKILL.
inline constexpr int kKeeperSocket = 3;

struct KeeperReport {
  enum class Kind : int32_t {  // NOLINT(performance-enum-size): padding would be sent unset
    // `value` is the process's id.
    kStarted,
    // `value` is an errno.
    kCannotExecute,
    // `value` is a wait status.
    kEnded,
  };

  Kind kind;
  int32_t value;
};

}  // namespace drpc
