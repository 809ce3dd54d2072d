# The one measurement that the command line cannot make. It reaches into the runtime for the bare launch.

add_executable(benchmark_calls calls.cpp)
loopwright_own_target(benchmark_calls)
target_include_directories(benchmark_calls PRIVATE ${PROJECT_SOURCE_DIR}/runtime/src)
target_link_libraries(benchmark_calls PRIVATE loopwright::loopwright)
