# Finds nvcc, and sets `nvcc_fault` if it is too old. Run as a script, with `cmake -P`, it fails
# unless it finds one that will do.

# Kernels overlap by a kind of edge in a graph that came with 12.3. The build is tested from 12.4 on.
set(least_nvcc 12.4)

find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
  string(REGEX MATCH "release ([0-9.]+)" release "${banner}")
  if(NOT CMAKE_MATCH_1 VERSION_GREATER_EQUAL least_nvcc)
    string(CONCAT nvcc_fault
      "The GPU back end needs CUDA ${least_nvcc} or later, but ${CMAKE_CUDA_COMPILER} is "
      "'${release}'. Set CUDA_HOME to a later toolkit, such as that of the extra `cuda`, and build "
      "in a new folder. Or build for the CPU alone, with -DRINGSMITH_CUDA=OFF; under pip, that is "
      "--config-settings cmake.define.RINGSMITH_CUDA=OFF.")
  endif()
endif()

if(CMAKE_SCRIPT_MODE_FILE AND (nvcc_fault OR NOT CMAKE_CUDA_COMPILER))
  message(FATAL_ERROR "There is no usable nvcc. ${nvcc_fault}")
endif()
