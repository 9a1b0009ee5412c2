#pragma once

#include "shard/split/pattern.h"

namespace shardscope::shard {

/// How a tensor's value is spread over the devices.
struct State {
  enum class Kind {
    mirrored,  ///< Each device holds all of it.
    split,     ///< Each holds the part that the pattern gives it.
    partial,   ///< Each holds a summand of the full shape.
    host,      ///< It is not on our devices.
  };

  Kind kind = Kind::mirrored;
  Pattern pattern;  ///< Covers the tensor's flat index. It is whole unless the tensor is split.

  static State of(const Pattern& pattern) { return {pattern.is_whole() ? Kind::mirrored : Kind::split, pattern}; }
  static State partial() { return {Kind::partial, {}}; }

  bool is_partial() const { return kind == Kind::partial; }
  State reduced() const { return is_partial() ? State{} : *this; }

  friend bool operator==(const State& a, const State& b) { return a.kind == b.kind && a.pattern == b.pattern; }
};

inline const char* name_of(State::Kind kind) {
  constexpr const char* kNames[] = {"mirrored", "split", "partial", "host"};
  return kNames[int(kind)];
}

}  // namespace shardscope::shard
