#!/usr/bin/env bash
# The rules of docs/architecture.md for who may include what.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/.."
layers=(include perfmodels runtime codelets algorithms interfaces)

status=0
# forbid RULE: whatever comes on standard input breaks it.
forbid() {
    if grep . >&2; then echo "FAILED: $1" >&2 && status=1; fi
}
sources() { find "$@" -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh' -o -name '*.h'; }
search() { sources "${@:2}" | xargs grep -HE "$1" || true; }

for i in "${!layers[@]}"; do
    above=$(IFS='|' && echo "${layers[*]:i+1}|drivers|simulator|tests")
    forbid "${layers[i]} includes only the layers below it" \
        < <(search "#include \"(${above#|})/" "${layers[i]}")
done

# Each line is a folder, and one that it includes.
edges=$(search '#include "' "${layers[@]}" drivers simulator | sed -E 's|/[^/]*:#include "(.*)/[^/]*".*| \1|' | sort -u)
[[ $(wc -l <<< "$edges") -gt 50 ]] || forbid "the includes were found" <<< "$edges"
forbid "there is no cycle among folders" < <(tsort <<< "$edges" 2>&1 > /dev/null)

forbid "only runtime/starpu includes StarPU" \
    < <(search '#include <starpu' "${layers[@]}" drivers simulator | grep -v '^runtime/starpu/')
forbid "an algorithm asks for its rank only to move data" \
    < <(search '\brank\(\)' algorithms | grep -vE '^algorithms/common/movement\.hpp')
forbid "a folder has at most 15 modules" \
    < <(sources "${layers[@]}" | sed -E 's/\.[a-z]+$//' | sort -u | xargs dirname | sort | uniq -c | awk '$1 > 15')
exit $status
