#include "remote/handshake.h"

#include <random>

extern "C" {
#include "sha256/sha256.h"
}

namespace shardscope::remote {
namespace {

constexpr char kHelloCommand = 14;
constexpr size_t kChallengeSize = 36;
constexpr size_t kKeyIdSize = 8;

/// These bytes replace ggml's major, minor and patch version and its padding. The second is the handshake's version.
constexpr std::string_view kHandshakeVersion("\xff\x01\0\0", 4);

/// ggml's messages give the size of their body as a little-endian 64-bit number.
std::string size_field(size_t size) {
  return char(size) + std::string(7, '\0');
}

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_SIZE, '\0');
  sha256_hash(reinterpret_cast<unsigned char*>(digest.data()), reinterpret_cast<const unsigned char*>(bytes.data()),
              bytes.size());
  return digest;
}

/// As in RFC 2104.
std::string hmac(std::string_view key, std::string_view message) {
  constexpr size_t kBlockSize = 64;
  const auto padded_key = [&](char pad) {
    std::string block = key.size() > kBlockSize ? sha256(key) : std::string(key);
    block.resize(kBlockSize);
    for (char& byte : block) byte = char(byte ^ pad);
    return block;
  };
  return sha256(padded_key(0x5c) + sha256(padded_key(0x36).append(message)));
}

}  // namespace

std::string make_challenge(std::string_view key) {
  std::string challenge = size_field(kChallengeSize - 8).append(kHandshakeVersion) + sha256(key).substr(0, kKeyIdSize);
  std::random_device entropy;
  while (challenge.size() < kChallengeSize) challenge += char(entropy());
  return challenge;
}

bool is_proof(std::string_view proof, std::string_view challenge, std::string_view key) {
  const std::string right = hmac(key, challenge);
  if (proof.size() != right.size()) return false;
  int difference = 0;
  for (size_t index = 0; index < right.size(); ++index) difference |= proof[index] ^ right[index];
  return difference == 0;
}

bool prove_key(const Socket& worker, std::string_view key) {
  std::string knock = kHelloCommand + size_field(kKnockSize - 9);
  knock.resize(kKnockSize);
  if (!worker.send(knock.data(), knock.size())) return false;
  std::string challenge;
  while (challenge.size() < kChallengeSize) {
    if (!worker.receive_more(challenge, kChallengeSize)) return false;
  }
  const std::string proof = hmac(key, challenge);
  return worker.send(proof.data(), proof.size());
}

}  // namespace shardscope::remote
