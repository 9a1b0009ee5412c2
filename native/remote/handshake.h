#pragma once

// How a client proves that it has a worker's key, before ggml's protocol begins. The key never crosses the wire.
//
//   knock      client  ggml's own greeting, so that one probe tells a worker from a stock server
//   challenge  worker  in the form of ggml's answer, with a version that a stock client refuses
//   proof      client  HMAC-SHA-256 of the challenge under the key
//
// The worker hangs up on a wrong proof. extension/platform/workers/probe.ts has the client's side once more.

#include <string>
#include <string_view>

#include "remote/socket.h"

namespace shardscope::remote {

constexpr size_t kKnockSize = 33;
constexpr size_t kProofSize = 32;

/// Returns a new random challenge. It includes a hash of the key, so that a client with several keys can pick one.
std::string make_challenge(std::string_view key);

/// Compares in constant time.
bool is_proof(std::string_view proof, std::string_view challenge, std::string_view key);

/// Runs the client's side of the handshake. Returns false if the worker has hung up.
bool prove_key(const Socket& worker, std::string_view key);

}  // namespace shardscope::remote
