#pragma once

// ggml opens its sockets by host and port alone, so the transport looks up each worker's key here.

#include <string>

namespace shardscope::remote {

/// `address` is HOST:PORT. An empty key stands for a stock server, which asks for none.
void set_key(const std::string& address, const std::string& key);

std::string key_of(const std::string& address);

}  // namespace shardscope::remote
