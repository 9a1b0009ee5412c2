#pragma once

#include <string>
#include <vector>

#include "llama.h"

namespace shardscope::runtime {

using Tokens = std::vector<llama_token>;

/// What becomes of a control token's spelling in a text.
enum class Spellings { stay_text, become_tokens };

/// llama.cpp's tokens for a text, in a stack of fixed size and in time that is linear in the text's length.
///
/// Use it in place of `common_tokenize`, whose `std::regex` recurses for each character of a word, and whose search for
/// added tokens is quadratic. It gives that function windows that overlap, and joins them where they agree.
Tokens tokenize(const llama_vocab* vocab, const std::string& text, Spellings spellings);

}  // namespace shardscope::runtime
