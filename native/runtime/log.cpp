#include "runtime/log.h"

#include <log.h>  // llama.cpp's, not the one beside this file.

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "llama.h"

namespace shardscope::runtime {
namespace {

thread_local std::string* first_error = nullptr;

}  // namespace

void log_line(ggml_log_level level, const char* text, void* /*user*/) {
  static const bool verbose = std::getenv("SHARDSCOPE_VERBOSE") != nullptr;
  const bool is_error = level == GGML_LOG_LEVEL_ERROR;
  if (is_error && first_error && first_error->empty()) *first_error = text;
  // llama.cpp's own warnings are mostly about ordinary things.
  const bool is_our_warning = level == GGML_LOG_LEVEL_WARN && std::string_view(text).substr(0, 6) == "shard:";
  if (is_error || is_our_warning || (verbose && level != GGML_LOG_LEVEL_DEBUG)) std::fputs(text, stderr);
}

void route_log() {
  llama_log_set(log_line, nullptr);
  // The log of llama.cpp's common library quotes prompts and replies.
  common_log_set_verbosity_thold(-1);
}

LoggedError::LoggedError() : outer_(std::exchange(first_error, &line_)) {}

LoggedError::~LoggedError() {
  first_error = outer_;
}

std::string LoggedError::message() const {
  std::string text = line_.substr(0, line_.find_last_not_of(".\n ") + 1);
  // Lines start with the name of the function that logged them.
  const size_t colon = text.find(": ");
  if (colon != std::string::npos && text.find(' ') > colon) text.erase(0, colon + 2);
  return text.empty() ? "llama.cpp gave no reason" : text;
}

std::string LoggedError::remedy(const char* otherwise) const {
  // Of llama.cpp's own errors, there are only its words.
  const auto mentions = [&](const char* words) { return line_.find(words) != std::string::npos; };
  if (mentions("unknown model architecture") || mentions("unknown pre-tokenizer")) {
    return "This version of llama.cpp does not support it. Choose another model.";
  }
  using Limit = shard::ErrorFacts::Limit;
  if (facts().limit == Limit::max_buffer) return "Raise the max buffer size, shorten the context, or add devices.";
  if (facts().limit == Limit::memory || mentions("alloc") || mentions("Resource temporarily unavailable")) {
    return "Shorten the context, keep layers on the host, add devices, or choose a smaller model.";
  }
  return otherwise;
}

}  // namespace shardscope::runtime
