find_package(Threads REQUIRED)
find_library(RINGSMITH_SODIUM libsodium.a REQUIRED)
add_compile_options(-O3
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-Xcompiler=-ffp-contract=off>")

# What the compiler shares with the client and the executable.
ringsmith_layer(runtime/math)
target_link_libraries(ringsmith_runtime_math PUBLIC gmp ${RINGSMITH_SODIUM} Threads::Threads)
ringsmith_layer(runtime/kernels USES runtime/math)
ringsmith_layer(runtime/clear USES runtime/math)
ringsmith_layer(runtime/encoding USES runtime/kernels)
ringsmith_layer(runtime/format USES runtime/encoding)
ringsmith_layer(runtime/plan USES runtime/clear runtime/format)

# The back ends, and all that runs on them.
ringsmith_layer(runtime/cpu USES runtime/kernels)
if(RINGSMITH_CUDA)
  ringsmith_layer(runtime/cuda USES runtime/kernels ringsmith_cudart)
  set(cuda runtime/cuda)
endif()
ringsmith_layer(runtime/backend USES runtime/cpu ${cuda})
ringsmith_layer(runtime/bigint USES runtime/backend)
ringsmith_layer(runtime/client USES runtime/backend runtime/format)
ringsmith_layer(runtime/evaluator USES runtime/client runtime/plan)
ringsmith_layer(runtime/api USES runtime/bigint runtime/evaluator)

# libringsmith.so, the C interface that Python loads. It needs only glibc, libstdc++ and libgmp.
add_library(ringsmith SHARED $<TARGET_OBJECTS:ringsmith_runtime_api>)
target_link_libraries(ringsmith PRIVATE ringsmith_runtime_api)
target_link_options(ringsmith PRIVATE
  LINKER:--no-undefined,--exclude-libs,ALL LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/Exports.map)
set_target_properties(ringsmith PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${RINGSMITH_NATIVE}/lib)

# What a compiled program's executable is built against: one archive, and the headers.
set(bundle ${RINGSMITH_NATIVE}/lib/libringsmith_runtime.a)
get_directory_property(layers BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM layers ringsmith ringsmith_runtime_api)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archives)
list(APPEND archives ${RINGSMITH_SODIUM})
if(RINGSMITH_CUDA)
  list(APPEND archives ${RINGSMITH_CUDART})
endif()
add_custom_command(OUTPUT ${bundle}
  COMMAND ${CMAKE_COMMAND} -DAR=${CMAKE_AR} -DOUTPUT=${bundle} "-DARCHIVES=${archives}"
          -P ${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake
  DEPENDS ${layers} VERBATIM)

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
