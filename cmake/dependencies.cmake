# Every dependency is a Debian package; scripts/setup installs them.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(fabric REQUIRED IMPORTED_TARGET libfabric)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
pkg_check_modules(pmix REQUIRED pmix)  # Only its headers: api/pmix.cpp loads it when it is needed.
pkg_check_modules(rdma REQUIRED IMPORTED_TARGET libibverbs librdmacm)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

# CAF 0.17 ships no CMake or pkg-config file.
find_library(SHUNT_CAF_LIBRARY caf_core REQUIRED)

if(SHUNT_BUILD_TOOLS)
  find_package(Boost REQUIRED COMPONENTS context)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)
  find_package(tomlplusplus REQUIRED)
endif()
