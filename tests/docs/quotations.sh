#!/usr/bin/env bash
# What the manual quotes exists: the source's lines, and the programs' options. The programs must be
# on PATH.
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/../embedding/common.sh"
root=$(realpath "$here/../..")

awk -f "$here/cut_blocks.awk" "$root"/docs/{architecture,adding-a-routine}.md
# The layout may differ.
find "$root"/{include,algorithms,interfaces} -name '*.[ch]pp' -exec cat {} + | tr -d ' \n' > sources
for block in *.cpp; do
    while read -r line; do
        grep -qF -- "${line// /}" sources || fail "$block quotes what the source lacks: $line"
    done < "$block"
done

awk -f "$here/cut_blocks.awk" "$root"/{README,docs/*}.md
sed -e ':join' -e '/\\$/ { N; s/\\\n//; b join }' -e 's/ *#.*//' ./*.sh |
    grep -oP '(^|(?<=[ /]))inlay(-hpl| (?!run)[a-z]+)( [^|&;]*|$)' > commands
expect commands '^inlay simulate potrf'
while read -ra words; do
    case ${words[*]} in
        'inlay bench '[a-z]*) program=("${words[@]:0:3}") ;;
        'inlay '*) program=("${words[@]:0:2}") ;;
        *) program=(inlay-hpl) ;;
    esac
    help="${program[*]}.help"
    [[ -e $help ]] || "${program[@]}" --help > "$help" < /dev/null
    for word in "${words[@]}"; do
        if [[ $word == --* ]]; then expect "$help" "[ ,]${word%%=*}([^a-z-]|$)"; fi
    done
done < commands
