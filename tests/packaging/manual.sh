#!/usr/bin/env bash
# The manual page is clean roff with every flag of --help, and all that names the version agrees.
# Usage: manual.sh BIN VERSION
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"

warnings=$("$bin/shunt" --manual | groff -man -Tutf8 -ww -z 2>&1)
[[ -z $warnings ]] || fail "$warnings"
page=$("$bin/shunt" --manual | groff -man -Tascii -P-cbou -rLL=500n)

commands=$("$bin/shunt" --help | sed '1,/^Subcommands/d' | awk 'NF { print $1 }')
[[ $commands == run* ]] || fail "--help lists no commands"
for command in "" $commands; do
  [[ $page == *"shunt $command"* ]] || fail "the page lacks shunt $command"
  for flag in $("$bin/shunt" ${command:+"$command"} --help | grep -oP '^  (-\w,)?\K--[\w-]+'); do
    grep -qw -e "$flag" <<<"$page" || fail "the page lacks $command $flag"
  done
done

[[ $("$bin/shunt" --version) == "shunt $2" ]] || fail "--version says $("$bin/shunt" --version)"
[[ $page == *"shunt $2"* ]] || fail "the page lacks the version"
[[ $(grep -m 1 '^## ' "$root/CHANGELOG.md") == "## $2" ]] || fail "CHANGELOG.md lacks $2"
