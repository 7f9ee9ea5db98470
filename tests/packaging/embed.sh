#!/usr/bin/env bash
# Other projects take shunt in through add_subdirectory, and through FetchContent from a git URL.
# Usage: embed.sh BIN [build]      Only configures, unless told to build: that takes some minutes.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
commit=$(git -C "$root" rev-parse HEAD) || skip "the source is not a git checkout"
make_scratch
cd "$scratch"

write_project subdirectory C "set(CMAKE_CXX_VISIBILITY_PRESET hidden)
enable_language(CXX)
add_subdirectory(\"$root\" shunt)"
write_project fetched CXX "include(FetchContent)
FetchContent_Declare(shunt GIT_REPOSITORY \"file://$root\" GIT_TAG $commit)
FetchContent_MakeAvailable(shunt)"

for project in subdirectory fetched; do
  # The library alone must not need the tools' dependencies.
  cmake -S $project -B $project/build -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,Catch2,nlohmann_json,tomlplusplus}=ON >log 2>&1 ||
    fail "$project does not configure: $(<log)"
  grep -qx 'CMAKE_BUILD_TYPE:STRING=' $project/build/CMakeCache.txt || fail "the build type changed"
  made=$(ninja -C $project/build -t commands | grep -oP -- '-o \K\S+' | grep -v '\.o$' | xargs -n 1 basename)
  [[ $(xargs <<<"$made") == libshunt.so.*" ring" && $(wc -l <<<"$made") == 2 ]] ||
    fail "$project would build: $made"
  own=$(ninja -C $project/build -t commands | grep -e '-o CMakeFiles/ring.dir/')
  [[ $own != *" -W"* && $own != */layers/* ]] || fail "shunt's settings reach the project: $own"
  [[ ${2:-} == build ]] || continue
  cmake --build $project/build -j "${CMAKE_BUILD_PARALLEL_LEVEL:-2}" >log || fail "$(<log)"
  check_ring "$bin/shunt" $project/build/ring
  echo "$project: the ring builds and runs"
done
