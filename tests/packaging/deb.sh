#!/usr/bin/env bash
# dpkg installs the .deb, the rings build and run from it with no path set, and it leaves nothing.
# The installation goes to overlays in this test's own mount namespace.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
[[ $(ldd "$bin/shunt") != *libasan* ]] || skip "a build with sanitizers is not packaged"
[[ ${2:-} == inside ]] || {
  make_scratch
  cd "$scratch"
  unshare --mount "$0" "$bin" inside
  exit
}
mount -t tmpfs scratch "$PWD"
cd "$PWD"

cpack --config "$bin/../CPackConfig.cmake" -B "$PWD" >cpack.log 2>&1 || fail "$(<cpack.log)"
deb=$(echo "$PWD"/shunt_*.deb)

# Depends names the package of each library that a file links directly, and not PMIx.
dpkg-deb --extract "$deb" tree
depends=" $(dpkg-deb --field "$deb" Depends | tr , ' ') "
needed=$(find tree/usr/bin tree/usr/lib -type f \( -name shunt -o -name '*.so*' \) \
  -exec objdump -p {} + | awk '$1 == "NEEDED" && $2 !~ /^libshunt/ { print $2 }' | sort -u)
[[ $needed == *libcaf* && $depends != *pmix* ]] || fail "it links $needed, and depends on $depends"
for library in $needed; do
  package=$(dpkg-query --search "*-linux-gnu/$library" | cut -d : -f 1 | head -n 1)
  dpkg-query -W -f '${Package} ${Provides}' "$package" | grep -oP '\blib[^ ,]+' |
    grep -qxFf <(tr -s ' ' '\n' <<<"$depends") || fail "$package, for $library, is not in:$depends"
done

[[ $(</proc/self/setgroups) == allow ]] || skip "the package is right, but installing it needs root"
for folder in usr etc var; do
  mkdir -p overlay/$folder/{upper,work}
  mount -t overlay overlay "/$folder" \
    -o "lowerdir=/$folder,upperdir=$PWD/overlay/$folder/upper,workdir=$PWD/overlay/$folder/work" ||
    skip "the package is right, but there is no overlay file system to install it on"
done
dpkg --no-triggers --path-include='/usr/share/*' --install "$deb"

[[ $(shunt --version) == "shunt $(dpkg-query -W -f '${Version}' shunt)" ]] || fail "wrong version"
cmp <(zcat /usr/share/man/man1/shunt.1.gz) <(shunt --manual) || fail "the manual page differs"
for file in share/doc/shunt/CHANGELOG.md lib/libfabric/libshunt-fi.so; do
  [[ -s /usr/$file ]] || fail "/usr/$file is missing"
done
check_installed /usr/bin/shunt
[[ $(ldd ./ring) =~ "=> "(/usr)?/lib/libshunt ]] || fail "the ring uses another library: $(ldd ./ring)"

dpkg --no-triggers --purge shunt
left=$(find overlay/usr/upper -name '*shunt*' ! -type c)
[[ -z $left ]] || fail "the removal left $left"
