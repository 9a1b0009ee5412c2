# Defines `llama-server`, the peer of completion's benchmark, on the same kernels as our engine and without its web page.

set(N_ASSETS 0)
set(USE_GZIP false)
foreach(name ui.h ui.cpp)
  configure_file(${LLAMA_SOURCE}/tools/ui/${name}.in server/${name} @ONLY)
endforeach()

file(GLOB server_sources RELATIVE ${LLAMA_SOURCE}
  ${LLAMA_SOURCE}/tools/server/*.cpp ${LLAMA_SOURCE}/tools/mtmd/mtmd-helper*.cpp)
add_stock_program(llama-server ${server_sources} vendor/hash/hash.cpp vendor/hash/sha256/sha256.c)
target_sources(llama-server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/server/ui.cpp)
target_include_directories(llama-server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/server ${LLAMA_SOURCE} ${LLAMA_SOURCE}/vendor/hash)
target_link_libraries(llama-server PRIVATE mtmd)
set_target_properties(llama-server PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
