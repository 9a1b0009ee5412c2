#pragma once

#include <string>

#include "ggml.h"
#include "shard/error.h"

namespace shardscope::runtime {

/// Sends errors and our own warnings to standard error. With SHARDSCOPE_VERBOSE, it sends all but debug lines.
void route_log();

/// The callback that `route_log` installs. Pass it to any library that has its own log.
void log_line(ggml_log_level level, const char* text, void* user);

/// Keeps the first error that this thread logs while the object lives. llama.cpp returns only null or a status, and
/// logs the cause.
class LoggedError {
 public:
  LoggedError();
  LoggedError(const LoggedError&) = delete;
  LoggedError& operator=(const LoggedError&) = delete;
  ~LoggedError();

  std::string message() const;
  /// Empty unless the error arose in the shard backend.
  shard::ErrorFacts facts() const { return ours_.facts(); }

  /// Returns advice for a known cause, such as a lack of memory, or else `otherwise`.
  std::string remedy(const char* otherwise) const;

 private:
  shard::FirstError ours_;
  std::string line_;
  std::string* outer_;
};

}  // namespace shardscope::runtime
