find_package(Threads REQUIRED)
find_library(RINGSMITH_SODIUM libsodium.a REQUIRED)
add_compile_options(-O3)

# What the compiler, the client and the executable share: no MLIR, and no back end.
file(GLOB sources CONFIGURE_DEPENDS
  math/*.cpp kernels/*.cpp encoding/*.cpp format/*.cpp clear/*.cpp plan/*.cpp)
add_library(ringsmith_common STATIC ${sources})
target_link_libraries(ringsmith_common PUBLIC gmp ${RINGSMITH_SODIUM} Threads::Threads)

# The back ends, and all that runs on them.
file(GLOB sources CONFIGURE_DEPENDS cpu/*.cpp client/*.cpp evaluator/*.cpp bigint/*.cpp)
add_library(ringsmith_runtime STATIC ${sources})
target_link_libraries(ringsmith_runtime PUBLIC ringsmith_common)
if(RINGSMITH_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu bigint/*.cu)
  target_sources(ringsmith_runtime PRIVATE ${sources})
  target_link_libraries(ringsmith_runtime PUBLIC ringsmith_cudart)
  target_compile_options(ringsmith_runtime PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off>")
endif()

# libringsmith.so, the C interface that Python loads. It needs only glibc, libstdc++ and libgmp.
file(GLOB sources CONFIGURE_DEPENDS api/*.cpp)
add_library(ringsmith SHARED ${sources})
target_link_libraries(ringsmith PRIVATE ringsmith_runtime)
target_link_options(ringsmith PRIVATE
  LINKER:--no-undefined,--exclude-libs,ALL LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/Exports.map)
set_target_properties(ringsmith PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${RINGSMITH_NATIVE}/lib)

# What a compiled program's executable is built against: one archive, and the headers.
set(bundle ${RINGSMITH_NATIVE}/lib/libringsmith_runtime.a)
set(archives $<TARGET_FILE:ringsmith_runtime> $<TARGET_FILE:ringsmith_common> ${RINGSMITH_SODIUM})
if(RINGSMITH_CUDA)
  list(APPEND archives ${RINGSMITH_CUDART})
endif()
add_custom_command(OUTPUT ${bundle}
  COMMAND ${CMAKE_COMMAND} -DAR=${CMAKE_AR} -DOUTPUT=${bundle} "-DARCHIVES=${archives}"
          -P ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake
  DEPENDS ringsmith_runtime ringsmith_common VERBATIM)

file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} */*.h)
foreach(header IN LISTS headers)
  set(copy ${RINGSMITH_NATIVE}/include/${header})
  add_custom_command(OUTPUT ${copy}
    COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/${header} ${copy}
    DEPENDS ${PROJECT_SOURCE_DIR}/${header} VERBATIM)
  list(APPEND copies ${copy})
endforeach()
add_custom_target(ringsmith_bundle ALL DEPENDS ${bundle} ${copies})

install(TARGETS ringsmith DESTINATION ${RINGSMITH_INSTALL}/lib)
install(FILES ${bundle} DESTINATION ${RINGSMITH_INSTALL}/lib)
install(DIRECTORY ${RINGSMITH_NATIVE}/include DESTINATION ${RINGSMITH_INSTALL})
