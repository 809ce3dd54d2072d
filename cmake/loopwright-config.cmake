# find_package(loopwright) gives loopwright::loopwright, loopwright::cli and loopwright_add_kernels().

include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)

include(${CMAKE_CURRENT_LIST_DIR}/loopwright-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/add_kernels.cmake)
