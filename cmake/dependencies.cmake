# Finds what the build needs. All that is missing is named at once, with the Debian packages that hold it.

# Tells the user of an optional part that this build will lack.
function(loopwright_leave_out part needs)
  message(NOTICE "Loopwright leaves out ${part}: it needs ${needs}.")
endfunction()

set(missing "")
macro(loopwright_require found package)
  if(NOT ${found})
    list(APPEND missing ${package})
  endif()
endmacro()

find_package(Threads REQUIRED)
find_path(ISL_INCLUDE_DIR isl/set.h)
loopwright_require(ISL_INCLUDE_DIR libisl-dev)
find_library(ISL_LIBRARY isl)
loopwright_require(ISL_LIBRARY libisl-dev)
find_package(fmt QUIET)
loopwright_require(fmt_FOUND libfmt-dev)
find_package(nlohmann_json QUIET)
loopwright_require(nlohmann_json_FOUND nlohmann-json3-dev)
find_package(CLI11 QUIET)
loopwright_require(CLI11_FOUND libcli11-dev)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
loopwright_require(DLPACK_INCLUDE_DIR libdlpack-dev)

if(missing)
  list(REMOVE_DUPLICATES missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Loopwright needs libraries that were not found. On Debian or Ubuntu:\n"
                      "  sudo apt-get install ${missing}\n"
                      "Elsewhere, install the same and name their prefix in CMAKE_PREFIX_PATH.")
endif()

if(LOOPWRIGHT_TESTS)
  find_package(Catch2 QUIET)
  if(NOT Catch2_FOUND)
    loopwright_leave_out("the test suite" "Catch2")
    set(LOOPWRIGHT_TESTS OFF)
  endif()
endif()

message(STATUS "Loopwright looks for OpenCL and CUDA when it runs, not now: see `loopwright devices`.")
