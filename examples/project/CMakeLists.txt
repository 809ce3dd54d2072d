# A project of your own that uses Loopwright. Copy this folder anywhere; docs/install.md says how to build it.

cmake_minimum_required(VERSION 3.22)
project(my_project LANGUAGES C CXX)

set(LOOPWRIGHT_URL "" CACHE STRING "A git repository to build Loopwright from, instead of using an installed one")
if(LOOPWRIGHT_URL)
  include(FetchContent)
  FetchContent_Declare(loopwright GIT_REPOSITORY ${LOOPWRIGHT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(loopwright)
else()
  find_package(loopwright 0.1 REQUIRED)
endif()

# This program compiles its kernel when it runs, for the best device that it finds.
add_executable(at_run_time at_run_time.cpp)
target_link_libraries(at_run_time PRIVATE loopwright::loopwright)

# This one has its kernel compiled now, and runs without Loopwright.
add_executable(ahead_of_time ahead_of_time.c)
loopwright_add_kernels(ahead_of_time FILES matvec.lpy)
