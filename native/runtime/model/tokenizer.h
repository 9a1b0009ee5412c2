#pragma once

#include <string>
#include <vector>

#include "llama.h"

namespace shardscope::runtime {

using Tokens = std::vector<llama_token>;

/// What becomes of a control token's spelling in a text.
enum class Spellings { stay_text, become_tokens };

/// Tokenizes as llama.cpp does, but with a bounded stack and in linear time.
///
/// Use this in place of `common_tokenize`. That function's `std::regex` recurses for each character of a word, and its
/// search for added tokens is quadratic. This one calls it on overlapping windows, and joins them where they agree.
Tokens tokenize(const llama_vocab* vocab, const std::string& text, Spellings spellings);

}  // namespace shardscope::runtime
