# Each C++ example checks its own result, so running it is a test.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  loopwright_own_target(example_${name})
  target_link_libraries(example_${name} PRIVATE loopwright::loopwright)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

add_test(NAME example_mandelbrot COMMAND loopwright_cli check ${CMAKE_CURRENT_SOURCE_DIR}/mandelbrot.lpy --target c)
