#!/usr/bin/env bash
# libinlay exports all of the public interface, what our own programs need, and no more.
#
#   exports.sh BUILD LIBINLAY_WHOLE
build=$(realpath "$1")
whole=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
export LC_ALL=C
symbols() { nm --dynamic --just-symbols "$@" | sed 's/@.*//' | sort -u; }

# The functions and variables whose every name from Inlay is spelled in a public header.
sed 's|//.*||' "$here"/../../include/inlay/* | grep -oE '\w+' | sort -u > words
spelled_in_public() {
    paste "$1" <(c++filt < "$1") | awk -F '\t' '
        FILENAME == "words" { word[$1]; next }
        $1 !~ /^(_Z(T.)?NK?5inlay|inlay_)/ { next }
        {
            for (rest = $2; match(rest, /inlay(::|_)[A-Za-z0-9_:]+/); rest = substr(rest, RSTART + RLENGTH))
                for (i = split(substr(rest, RSTART, RLENGTH), names, "::"); i > 0; --i)
                    if (names[i] != "" && !(names[i] in word)) next
            print $1
        }' words -
}
# none FILE MESSAGE
none() { [[ ! -s $1 ]] || { c++filt < "$1" > names && fail "$2" names; }; }

symbols --defined-only "$build/lib/libinlay.so" > exported
mapfile -t programs < <(ls "$build"/bin/inlay{,-hpl} "$build"/lib/inlay/*.so &&
    find "$build/interfaces" -name '_native*.so')
symbols --undefined-only "${programs[@]}" > imported
symbols --defined-only "$whole" | comm -23 - exported > hidden
echo "$(wc -l < exported) symbols are exported, and $(wc -l < hidden) hidden"

comm -12 hidden imported > lacking
none lacking "our programs need these"

# The tests call all of the public interface.
symbols --undefined-only "$build/bin/inlay-tests" | comm -12 - hidden > tested
spelled_in_public tested > lacking
none lacking "cmake/exports.map.in lacks these"

# A program also shares the library's inline variables.
nm --just-symbols "${programs[@]}" | sort -u | comm -13 - exported > unused
spelled_in_public unused | comm -13 - unused > needless
none needless "these are neither public nor used by our programs"
