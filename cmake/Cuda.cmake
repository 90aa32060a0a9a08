# Enables CUDA for Ampere and Hopper, with PTX for later cards, and defines `ringsmith_cudart`.

# nvcc refuses recent versions of Clang as its host compiler.
if(NOT CMAKE_CUDA_HOST_COMPILER)
  set(CMAKE_CUDA_HOST_COMPILER g++)
endif()
set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "The cards to compile for")
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)

# The toolkit from PyPI keeps its libraries in lib/, where nvcc does not look.
file(REAL_PATH ${CMAKE_CUDA_COMPILER} nvcc)
cmake_path(GET nvcc PARENT_PATH nvcc_folder)
set(CMAKE_CUDA_FLAGS_INIT "-L${nvcc_folder}/../lib")
enable_language(CUDA)
# CMake learns this flag in version 3.25.2, and Debian 12 has 3.25.1.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

find_library(RINGSMITH_CUDART libcudart_static.a REQUIRED
  HINTS ${CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES} ${nvcc_folder}/../lib64 ${nvcc_folder}/../lib)
add_library(ringsmith_cudart INTERFACE)
target_include_directories(ringsmith_cudart SYSTEM INTERFACE
  ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(ringsmith_cudart INTERFACE ${RINGSMITH_CUDART} dl rt)
target_compile_definitions(ringsmith_cudart INTERFACE RINGSMITH_CUDA)
