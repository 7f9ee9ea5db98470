#!/usr/bin/env bash
# What the packaging tests share: a user's project outside the checkout, in the current folder.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"

# Requires the program to pass the numbers round a job of two.
check_ring() { # COMMAND PROGRAM
  local said
  said=$(timeout 120 "$1" run -n 2 "$2" | cut -d , -f 1 | sort) || fail "$2 failed"
  [[ $said == $'rank 0 of 2 got 1 from rank 1\nrank 1 of 2 got 0 from rank 0' ]] ||
    fail "$2 printed: $said"
}

# Writes a CMake project that builds the ring example, in C++ or in C.
write_project() { # FOLDER CXX|C LINES_THAT_GET_SHUNT [LIBRARY...]
  local source=ring.cpp
  [[ $2 == CXX ]] || source=c_ring.c
  mkdir "$1"
  cp "$root/examples/$source" "$1"
  cat >"$1/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(user $2)
$3
add_executable(ring $source)
target_link_libraries(ring PRIVATE shunt::shunt ${*:4})
END
}

# Builds and runs both rings from an installed shunt, through CMake and through pkg-config.
check_installed() { # COMMAND [LINKER_FLAG]
  local language flags
  write_project CXX CXX "find_package(shunt 0.1 REQUIRED)" shunt::sim
  write_project C C "find_package(shunt 0.1 REQUIRED)"
  for language in CXX C; do
    cmake -S $language -B $language/build >/dev/null
    cmake --build $language/build
    check_ring "$1" $language/build/ring
  done
  read -ra flags <<<"${CFLAGS:-} $(pkg-config --cflags --libs shunt) ${2:-}"
  "${CXX:-c++}" -std=c++20 CXX/ring.cpp "${flags[@]}" -o ring
  check_ring "$1" ./ring
  cc -std=c99 -Wall -Wextra -Wpedantic -Werror C/c_ring.c "${flags[@]}" -o ring
  check_ring "$1" ./ring
}
