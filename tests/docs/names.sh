#!/usr/bin/env bash
# The manual's links lead somewhere, and the functions and files of its architecture page exist.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
cd "$root"

for page in README.md docs/*.md; do
  while read -r link; do
    [[ -e $(dirname "$page")/$link ]] || fail "$page links to $link"
  done < <(grep -oP '(?<!\[)\]\((?!https?:)\K[^)#]+' "$page")
done

code=(api actors runtime cli sim provider)
mapfile -t functions < <(grep -oP '\x60\K[A-Z]\w+::\w+(?=\x60)' docs/architecture.md)
((${#functions[@]} > 10)) || fail "the architecture page names few functions"
for name in "${functions[@]}"; do
  grep -rqwF "$name" "${code[@]}" && continue
  mapfile -t headers < <(grep -rlE "^(class|struct) ${name%::*} " "${code[@]}")
  grep -qw "${name#*::}" /dev/null "${headers[@]}" || fail "the code has no $name"
done
while read -r file; do
  [[ -n $(find "${code[@]}" -path "*$file") ]] || fail "the code has no $file"
done < <(grep -oP '\x60\K[\w/]+\.[ch]pp(?=\x60)' docs/architecture.md)
