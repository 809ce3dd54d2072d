# Each layer is an object library with an include directory of its own, so that a wrong-way include does not
# compile. Their objects together make the one library that users link.

add_library(loopwright STATIC)
add_library(loopwright::loopwright ALIAS loopwright)
set_target_properties(loopwright PROPERTIES LINKER_LANGUAGE CXX)
target_compile_features(loopwright PUBLIC cxx_std_20)

# Applies the project's warnings to one of its own targets.
function(loopwright_own_target target)
  # Options structs are meant to be initialised in part.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<BOOL:${LOOPWRIGHT_WERROR}>:-Werror>)
  # Clang blames us for a deprecated call inside libstdc++ 12's own std::stable_sort.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  # When it optimises, GCC sees faults that are not there in fmt, std::string and std::optional.
  target_compile_options(${target} PRIVATE
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow -Wno-restrict -Wno-array-bounds
                         -Wno-maybe-uninitialized>)
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_ID}" GNU is_gcc)
option(LOOPWRIGHT_PRECOMPILE "Precompile the headers that nearly every file includes" ${is_gcc})
set(loopwright_common_headers <algorithm> <array> <complex> <functional> <map> <memory> <optional> <set> <string>
    <unordered_map> <unordered_set> <variant> <vector> <fmt/core.h>)

function(loopwright_layer folder)
  cmake_parse_arguments(LAYER "" "" "USES;PRIVATE" ${ARGN})
  cmake_path(GET folder FILENAME name)
  set(root ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.cpp)
  list(TRANSFORM LAYER_USES PREPEND loopwright_)

  add_library(loopwright_${name} OBJECT ${sources})
  loopwright_own_target(loopwright_${name})
  # The library may end up in a shared object, where nobody replaces its functions.
  set_target_properties(loopwright_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(loopwright_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  target_include_directories(loopwright_${name} PUBLIC ${root}/include PRIVATE ${root}/src)
  target_link_libraries(loopwright_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_PRIVATE})

  if(LOOPWRIGHT_PRECOMPILE)
    target_precompile_headers(loopwright_${name} PRIVATE ${loopwright_common_headers})
  endif()

  target_sources(loopwright PRIVATE $<TARGET_OBJECTS:loopwright_${name}>)
  target_include_directories(loopwright PUBLIC $<BUILD_INTERFACE:${root}/include>)
  set_property(GLOBAL APPEND PROPERTY loopwright_header_folders ${root}/include/loopwright)
endfunction()
