# Builds one of ggml's backends alone, as a plug-in for the prebuilt libraries beside which it will lie.
cmake_minimum_required(VERSION 3.20)
project(backend LANGUAGES C CXX)

set(BUILD_SHARED_LIBS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN)

set(GGML_BACKEND_DL ON CACHE BOOL "")
set(GGML_NATIVE OFF CACHE BOOL "")
set(GGML_CPU OFF CACHE BOOL "")
# As in the backend that users get. Outside llama.cpp, graphs are off without a word.
set(GGML_CUDA_GRAPHS ON CACHE BOOL "")
set(GGML_CUDA_NCCL OFF CACHE BOOL "")

add_subdirectory(../../ggml ggml)

if(GGML_CUDA)
  # The loader may not know the toolkit's folder.
  find_package(CUDAToolkit REQUIRED)
  set_property(TARGET ggml-cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
endif()
