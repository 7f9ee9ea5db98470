#!/usr/bin/env bash
# An installed tree, even after a move, builds the rings through CMake and pkg-config, and runs them.
# Usage: install.sh BIN COMPILER [FLAG]
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
export CXX=$2 CXXFLAGS=${3:-} CFLAGS=${3:-}
make_scratch
cd "$scratch"
prefix=$scratch/moved

cmake --install "$bin/.." --prefix "$scratch/installed" >/dev/null
mv installed "$prefix"
libraries=$(ldd "$prefix/bin/shunt")
[[ $(grep libshunt <<<"$libraries" | grep -c -v "=> $prefix/") == 0 && $libraries == *libshunt* ]] ||
  fail "the installed command does not use the installed libraries: $libraries"

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name shunt.pc)")
export PKG_CONFIG_PATH CMAKE_PREFIX_PATH=$prefix
check_installed "$prefix/bin/shunt" -Wl,-rpath,"$(pkg-config --variable=libdir shunt)"
