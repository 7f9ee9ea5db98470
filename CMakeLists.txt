cmake_minimum_required(VERSION 3.25)
project(shunt VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An embeddable messaging runtime for clusters")

# Until 1.0, each minor release may change the ABI.
set(SHUNT_ABI_VERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

include(CMakeDependentOption)
option(SHUNT_BUILD_TOOLS "Build the command, the simulator and the libfabric provider"
       ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(SHUNT_BUILD_TESTS "Build the tests and the examples" ${PROJECT_IS_TOP_LEVEL}
                       SHUNT_BUILD_TOOLS OFF)
option(SHUNT_WERROR "Treat warnings as errors" OFF)
set(SHUNT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(api/types)
add_subdirectory(runtime)
add_subdirectory(actors)
add_subdirectory(api)
if(SHUNT_BUILD_TOOLS)
  add_subdirectory(sim)
  add_subdirectory(provider)
  add_subdirectory(cli)
endif()
include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/package.cmake)
endif()

if(SHUNT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
