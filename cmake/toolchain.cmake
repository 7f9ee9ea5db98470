# Compiler settings for everything that this project builds.
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# Simulated runs must give the same digest in every build, so floating point is never contracted.
add_compile_options(-Wall -Wextra -Wpedantic -fno-semantic-interposition -ffp-contract=off)
# GCC 12 reports overlaps that do not exist in std::string concatenation (GCC bug 105329).
add_compile_options(-Wno-restrict)
if(NOT PROJECT_IS_TOP_LEVEL)
  # A parent's setting would hide the API too. Here the linker does the hiding.
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()
if(SHUNT_WERROR)
  add_compile_options(-Werror)
endif()
if(SHUNT_SANITIZE)
  add_compile_options(-fsanitize=${SHUNT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${SHUNT_SANITIZE})
endif()
if(SHUNT_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # TSan does not model fences. Ours only order a store before a load, and publish no data.
  add_compile_options(-Wno-tsan)
endif()
