# Programs of llama.cpp's own, compiled from its source: the writer of the zoo, and two that load our plug-in.
function(add_stock_program name)
  list(TRANSFORM ARGN PREPEND ${LLAMA_SOURCE}/)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(${name} PRIVATE dependency::llama Threads::Threads)
  # They spend their time in the libraries, and take minutes to optimise.
  target_compile_options(${name} PRIVATE -w -O0)
endfunction()

# The prebuilt library's loader is patched in a way that this program cannot use.
add_stock_program(write-zoo tests/test-llama-archs.cpp src/llama-model-loader.cpp)
add_stock_program(test-backend-ops tests/test-backend-ops.cpp)
add_stock_program(llama-bench tools/llama-bench/llama-bench.cpp tools/llama-bench/main.cpp)

include(llama-server.cmake)

# The peer of our workers: ggml's server, and its backend with its own transport.
add_stock_program(rpc-server tools/rpc/rpc-server.cpp)
set(stock_rpc_sources ggml-rpc.cpp log.cpp transport.cpp)
list(TRANSFORM stock_rpc_sources PREPEND ${LLAMA_SOURCE}/ggml/src/ggml-rpc/)
add_library(stock-rpc MODULE ${stock_rpc_sources})
set_target_properties(stock-rpc PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(stock-rpc PRIVATE GGML_BACKEND_DL GGML_BACKEND_BUILD GGML_BACKEND_SHARED)
target_compile_options(stock-rpc PRIVATE -w -O3)
target_link_libraries(stock-rpc PRIVATE dependency::ggml Threads::Threads)

add_executable(compile-bench ../benchmarks/compile.cpp)
target_compile_definitions(compile-bench PRIVATE BACKEND_FOLDER="${LLAMA_BACKEND_FOLDER}")
target_link_libraries(compile-bench PRIVATE shard dependency::llama)

add_executable(stock-fit ../benchmarks/placement/stock_fit.cpp)
target_compile_definitions(stock-fit PRIVATE BACKEND_FOLDER="${LLAMA_BACKEND_FOLDER}")
target_link_libraries(stock-fit PRIVATE dependency::llama)

# What stands in for CUDA's libraries in test/engine/backends.test.ts.
foreach(kind IN ITEMS works aborts driver)
  add_library(fake-cuda-${kind} MODULE ../support/fake-cuda.cpp)
  target_compile_definitions(fake-cuda-${kind} PRIVATE KIND="${kind}")
  target_link_libraries(fake-cuda-${kind} PRIVATE dependency::llama)
endforeach()

find_package(GTest)
if(GTest_FOUND)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
  add_executable(native-tests ${test_sources} ${PROJECT_SOURCE_DIR}/plugin/random_pattern.cpp)
  target_include_directories(native-tests PRIVATE .)
  target_compile_definitions(native-tests PRIVATE BACKEND_FOLDER="${LLAMA_BACKEND_FOLDER}" LLAMA_SOURCE="${LLAMA_SOURCE}")
  target_compile_options(native-tests PRIVATE -O0)
  set_source_files_properties(support/simulated_driver.cpp PROPERTIES COMPILE_OPTIONS -O1)  # It holds the kernels.
  target_link_libraries(native-tests PRIVATE runtime GTest::gtest)
endif()
