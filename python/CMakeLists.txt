# The Python package. The build leaves it in build/python, ready for PYTHONPATH; `pip install .` installs it.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  if(SKBUILD)
    message(FATAL_ERROR "The Python module needs the headers of Python 3.10 or later (python3-dev), and nanobind.")
  endif()
  loopwright_leave_out("the Python module" "the headers of Python 3.10 or later, and nanobind")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/loopwright)

file(GLOB binding_sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(loopwright_python NB_DOMAIN loopwright NB_SUPPRESS_WARNINGS ${binding_sources})
set_target_properties(loopwright_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
loopwright_own_target(loopwright_python)
target_compile_definitions(loopwright_python PRIVATE LOOPWRIGHT_VERSION="${PROJECT_VERSION}")
target_include_directories(loopwright_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
target_link_libraries(loopwright_python PRIVATE loopwright::loopwright)
# The library's symbols stay inside, which also spares the loader their relocations.
target_link_options(loopwright_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)

# Links, so that an edit of a Python file needs no build.
file(GLOB_RECURSE package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/loopwright
     loopwright/*.py loopwright/*.pyi loopwright/py.typed)
foreach(file IN LISTS package_files)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/loopwright/${file} ${package}/${file} SYMBOLIC)
endforeach()

add_custom_command(OUTPUT ${package}/__init__.pyi
                   COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${CMAKE_CURRENT_BINARY_DIR}
                   COMMAND Python::Interpreter -m compileall -q ${package}  # as pip does
                   DEPENDS loopwright_python write_stubs.py loopwright/__init__.py loopwright/_paths.py)
add_custom_target(loopwright_python_stubs ALL DEPENDS ${package}/__init__.pyi)

# The wheel takes the Python files from the source tree; see pyproject.toml.
if(SKBUILD)
  install(TARGETS loopwright_python LIBRARY DESTINATION loopwright COMPONENT python)
  install(DIRECTORY ${package}/ DESTINATION loopwright COMPONENT python
          FILES_MATCHING PATTERN *.pyi PATTERN _core.pyi EXCLUDE PATTERN __pycache__ EXCLUDE)
  install(TARGETS loopwright_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  if(TARGET loopwright_import_c)
    install(TARGETS loopwright_import_c RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  endif()
endif()
