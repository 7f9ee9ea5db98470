#!/usr/bin/env bash
# libshunt exports the calls of shunt.h, the names in exports.txt and no others, under its version.
# Usage: exports.sh BIN ABI_VERSION
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
library=$bin/../lib/libshunt.so version=$2

symbols() { nm --dynamic --defined-only --demangle "$1" | grep -v '^[0-9a-f]* A ' | cut -d ' ' -f 3-; }
names() { symbols "$1" | sed -E 's/[[(@].*//' | LC_ALL=C sort -u; }

c_calls=$(grep -oP '^[a-z].*\b\Kshunt_\w+(?=\()' "$root/api/include/shunt/shunt.h")
diff <(LC_ALL=C sort "$root/tests/packaging/exports.txt" - <<<"$c_calls") <(names "$library") ||
  fail "the exports differ from exports.txt and shunt.h; list a new public name there, or mend api/symbols.map.in"
! symbols "$library" | grep -v "@@SHUNT_$version\$" || fail "those symbols lack the version"
soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
[[ $soname == "libshunt.so.$version" ]] || fail "the soname is $soname"

both=$(LC_ALL=C comm -12 <(names "$library") <(names "$bin/../lib/libshunt_internals.so"))
[[ -z $both ]] || fail "libshunt_internals exports part of the API too: $both"
