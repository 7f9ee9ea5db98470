#!/usr/bin/env bash
# An installed tree, even after a move, builds the ring through CMake and pkg-config, and runs it.
# Usage: install.sh BIN COMPILER [FLAG]
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/common.sh"
export CXX=$2 CXXFLAGS=${3:-}
make_scratch
cd "$scratch"
prefix=$scratch/moved

cmake --install "$bin/.." --prefix "$scratch/installed" >/dev/null
mv installed "$prefix"
libraries=$(ldd "$prefix/bin/shunt")
[[ $(grep libshunt <<<"$libraries" | grep -c -v "=> $prefix/") == 0 && $libraries == *libshunt* ]] ||
  fail "the installed command does not use the installed libraries: $libraries"

check_ring() {
  local said
  said=$(timeout 120 "$prefix/bin/shunt" run -n 2 "$1" | sort) || fail "$1 failed"
  [[ $said == $'rank 0 of 2 got 1 from rank 1\nrank 1 of 2 got 0 from rank 0' ]] ||
    fail "$1 printed: $said"
}

mkdir user
cp "$root/examples/ring.cpp" user
cat >user/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.25)
project(user CXX)
find_package(shunt REQUIRED)
add_executable(ring ring.cpp)
target_link_libraries(ring PRIVATE shunt::shunt shunt::sim)
END
cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build user/build
check_ring user/build/ring

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name shunt.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$CXXFLAGS $(pkg-config --cflags --libs shunt)"
"$CXX" -std=c++20 user/ring.cpp "${flags[@]}" -Wl,-rpath,"$(pkg-config --variable=libdir shunt)" -o ring
check_ring ./ring
