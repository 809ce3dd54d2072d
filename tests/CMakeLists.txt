# Each folder of C++ files is one small executable, test_<folder>, so that a change builds only the tests it needs.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/main.cpp$")
add_library(loopwright_testing STATIC ${support_sources})
loopwright_own_target(loopwright_testing)
target_include_directories(loopwright_testing PUBLIC support)
# One file knows where the checkout is, so that a compiler cache serves the rest in any folder.
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
                            "LOOPWRIGHT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";LOOPWRIGHT_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
target_link_libraries(loopwright_testing PUBLIC loopwright::loopwright Catch2::Catch2 Threads::Threads)
# A test's time goes into the library and into compiling kernels, so optimising its own code would only slow the build.
target_compile_options(loopwright_testing PUBLIC -O0)
if(LOOPWRIGHT_PRECOMPILE)
  target_precompile_headers(loopwright_testing PRIVATE ${loopwright_common_headers} <testing/catch.hpp>)
endif()

# Apart, since Catch2 2 compiles itself in this file, which a precompiled header would prevent.
add_library(loopwright_test_main OBJECT support/main.cpp)
loopwright_own_target(loopwright_test_main)
target_link_libraries(loopwright_test_main PRIVATE loopwright_testing)

file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE areas)
list(REMOVE_DUPLICATES areas)
list(REMOVE_ITEM areas support)

foreach(area IN LISTS areas)
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^${area}/")
  add_executable(test_${area} ${sources})
  loopwright_own_target(test_${area})
  # A test may reach the private headers of any layer, as "transforms/src/match/match.hpp".
  target_include_directories(test_${area} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(test_${area} PRIVATE loopwright_test_main loopwright_testing nlohmann_json::nlohmann_json)
  if(LOOPWRIGHT_PRECOMPILE)
    target_precompile_headers(test_${area} REUSE_FROM loopwright_testing)
  endif()
  add_test(NAME ${area} COMMAND test_${area})
endforeach()
add_dependencies(test_cli loopwright_cli)
add_dependencies(test_tuning loopwright_cli)
target_include_directories(test_tuning PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_include_directories(test_devices PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_include_directories(test_devices SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_include_directories(test_cli PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_include_directories(test_runtime PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)

target_include_directories(test_transforms PRIVATE ${PROJECT_SOURCE_DIR}/transforms/src)

# A fuzzer's harness serves both its tests and the program that runs it for long.
function(add_harness area)
  file(GLOB sources CONFIGURE_DEPENDS ${area}/harness/*.cpp)
  add_library(loopwright_${area}_harness STATIC ${sources})
  loopwright_own_target(loopwright_${area}_harness)
  target_include_directories(loopwright_${area}_harness PUBLIC ${area}/harness)
  target_link_libraries(loopwright_${area}_harness PUBLIC loopwright::loopwright)
  target_link_libraries(test_${area} PRIVATE loopwright_${area}_harness)
endfunction()

# Random chains of transformations: test_fuzz judges a few hundred, and tools/fuzz as many as asked.
add_harness(fuzz)
target_link_libraries(test_automatic PRIVATE loopwright_fuzz_harness)
add_executable(loopwright_fuzz fuzz/driver/main.cpp)
loopwright_own_target(loopwright_fuzz)
target_link_libraries(loopwright_fuzz PRIVATE loopwright_fuzz_harness CLI11::CLI11)

# Mutated input for the parsers: test_parsers tries a few cases, and tools/fuzz-parsers goes on for long.
add_harness(parsers)
set(driver parsers/driver/main.cpp parsers/driver/mutate.cpp)
if(LOOPWRIGHT_SANITIZE MATCHES fuzzer)
  add_executable(loopwright_fuzz_parser ${driver})
  target_link_options(loopwright_fuzz_parser PRIVATE -fsanitize=fuzzer)
else()
  add_library(loopwright_fuzz_parser OBJECT ${driver})  # only compiled, as its `main` is libFuzzer's
endif()
loopwright_own_target(loopwright_fuzz_parser)
target_link_libraries(loopwright_fuzz_parser PRIVATE loopwright_parsers_harness)

find_package(Python 3 QUIET COMPONENTS Interpreter)
if(NOT Python_FOUND)
  loopwright_leave_out("the part of the test suite that is in Python" "Python 3 with NumPy and pytest")
  return()
endif()
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
function(add_conformance_test name)
  add_test(NAME conformance_${name} COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/conformance/run
           --tool $<TARGET_FILE:loopwright_cli> ${ARGN})
  set_tests_properties(conformance_${name} PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS ${cores}
                       ENVIRONMENT LOOPWRIGHT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endfunction()
add_conformance_test(c --targets c)
add_conformance_test(opencl --targets opencl)
add_conformance_test(cuda --targets cuda)
add_conformance_test(cuda_source --targets cuda --dry-run)

function(add_pytest folder)
  add_test(NAME ${folder}
           COMMAND Python::Interpreter -m pytest -q -rsfE -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  set(settings LOOPWRIGHT_BUILD=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python
      LOOPWRIGHT_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "${settings}")
endfunction()
if(TARGET loopwright_python)
  add_pytest(python)
endif()
if(TARGET loopwright_import_c)
  add_pytest(import_c)
endif()

# The code blocks of the manual. Those in C++ are gathered into one program.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/README.md)
add_custom_command(OUTPUT manual.cpp DEPENDS ${pages} docs/blocks.py docs/gather_cpp.py
                   COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/gather_cpp.py manual.cpp)
add_executable(manual_cpp manual.cpp)
target_compile_options(manual_cpp PRIVATE -O0)
target_link_libraries(manual_cpp PRIVATE loopwright::loopwright)
add_pytest(docs)

if(LOOPWRIGHT_INSTALL)
  add_pytest(install)
  set_tests_properties(install PROPERTIES PROCESSORS ${cores})
endif()
