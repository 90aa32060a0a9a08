# Each folder of C++ is a library that can include only its own headers and those of the layers
# under it, so that an include against the grain fails to compile.
#
#   ringsmith_layer(runtime/plan [SOURCES <more files>...] [USES runtime/clear runtime/format])
#
# makes `ringsmith_runtime_plan` from the folder's sources. USES names earlier layers, which rules
# out cycles, or other targets.
#
# The project's root is on no layer's include path. In its place each layer has a directory with
# one link, to its own folder, and hands that directory on to the layers that use it.
function(ringsmith_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
  string(REPLACE / _ target ringsmith/${folder})

  set(patterns ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  if(RINGSMITH_CUDA)
    list(APPEND patterns ${PROJECT_SOURCE_DIR}/${folder}/*.cu)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} STATIC ${sources} ${layer_SOURCES})

  set(links ${PROJECT_BINARY_DIR}/layers/${target})
  file(MAKE_DIRECTORY ${links}/generated/${folder})
  ringsmith_link_folder(${PROJECT_SOURCE_DIR} ${folder} ${links}/source)
  target_include_directories(${target} PUBLIC ${links}/source)
  # Generated files are included like system headers: their style is their generator's, not ours.
  target_include_directories(${target} SYSTEM PUBLIC ${links}/generated)

  foreach(used IN LISTS layer_USES)
    string(REPLACE / _ lower ringsmith/${used})
    if(TARGET ${lower})
      target_link_libraries(${target} PUBLIC ${lower})
    elseif(TARGET ${used})
      target_link_libraries(${target} PUBLIC ${used})
    else()
      message(FATAL_ERROR "${folder} uses ${used}, which is not among the layers declared before it")
    endif()
  endforeach()
endfunction()

# Makes `view`/`folder` a link to `root`/`folder`.
function(ringsmith_link_folder root folder view)
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${view}/${parent})
  file(CREATE_LINK ${root}/${folder} ${view}/${folder} SYMBOLIC)
endfunction()
