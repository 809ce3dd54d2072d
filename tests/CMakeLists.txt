# Each folder of C++ files is one small executable, test_<folder>, so that a change builds only the tests it needs.

find_package(Catch2 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(loopwright_testing STATIC ${support_sources})
loopwright_own_target(loopwright_testing)
target_include_directories(loopwright_testing PUBLIC support)
target_compile_definitions(loopwright_testing PUBLIC LOOPWRIGHT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           LOOPWRIGHT_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(loopwright_testing PUBLIC loopwright::loopwright Catch2::Catch2 Threads::Threads)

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
  target_link_libraries(test_${area} PRIVATE loopwright_testing nlohmann_json::nlohmann_json)
  add_test(NAME ${area} COMMAND test_${area})
endforeach()
