# Defines `rpc`, ggml's backend for the devices of other machines, which no package has prebuilt.
# remote/transport.cpp stands in for its transport, and needs the hash that llama.cpp carries.

set(rpc_sources ggml-rpc.cpp log.cpp)
list(TRANSFORM rpc_sources PREPEND ${LLAMA_SOURCE}/ggml/src/ggml-rpc/)
add_library(rpc STATIC EXCLUDE_FROM_ALL ${rpc_sources} ${LLAMA_SOURCE}/vendor/hash/sha256/sha256.c)
target_include_directories(rpc SYSTEM PUBLIC ${LLAMA_SOURCE}/vendor/hash)
target_link_libraries(rpc PUBLIC dependency::ggml Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
set_target_properties(rpc PROPERTIES
  UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
if(NOT MSVC)
  target_compile_options(rpc PRIVATE -w -O1)
endif()
