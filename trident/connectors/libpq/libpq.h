// libpq, loaded on first use. It brings twenty other libraries, which would slow every start and swell an idle server.
#pragma once

#include <libpq-fe.h>

namespace trident::sql {

// Throws Error if the library is not installed.
void* FindInLibpq(const char* name);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `name`.
#define DRPC_LIBPQ(name) decltype(&PQ##name) name = reinterpret_cast<decltype(&PQ##name)>(FindInLibpq("PQ" #name))

// Each member is the function of that name after "PQ".
struct Libpq {
  DRPC_LIBPQ(cancel);
  DRPC_LIBPQ(clear);
  DRPC_LIBPQ(connectdbParams);
  DRPC_LIBPQ(conninfoFree);
  DRPC_LIBPQ(conninfoParse);
  DRPC_LIBPQ(consumeInput);
  DRPC_LIBPQ(errorMessage);
  DRPC_LIBPQ(finish);
  DRPC_LIBPQ(flush);
  DRPC_LIBPQ(fname);
  DRPC_LIBPQ(freeCancel);
  DRPC_LIBPQ(ftable);
  DRPC_LIBPQ(ftype);
  DRPC_LIBPQ(getCancel);
  DRPC_LIBPQ(getResult);
  DRPC_LIBPQ(getisnull);
  DRPC_LIBPQ(getlength);
  DRPC_LIBPQ(getvalue);
  DRPC_LIBPQ(isBusy);
  DRPC_LIBPQ(nfields);
  DRPC_LIBPQ(ntuples);
  DRPC_LIBPQ(putCopyData);
  DRPC_LIBPQ(putCopyEnd);
  DRPC_LIBPQ(resultErrorField);
  DRPC_LIBPQ(resultStatus);
  DRPC_LIBPQ(sendDescribePrepared);
  DRPC_LIBPQ(sendPrepare);
  DRPC_LIBPQ(sendQuery);
  DRPC_LIBPQ(sendQueryParams);
  DRPC_LIBPQ(sendQueryPrepared);
  DRPC_LIBPQ(setNoticeProcessor);
  DRPC_LIBPQ(setSingleRowMode);
  DRPC_LIBPQ(setnonblocking);
  DRPC_LIBPQ(socket);
  DRPC_LIBPQ(status);
  DRPC_LIBPQ(transactionStatus);
};

#undef DRPC_LIBPQ

inline const Libpq& Pq() {
  static const Libpq library;
  return library;
}

}  // namespace trident::sql
