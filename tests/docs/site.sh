#!/usr/bin/env bash
# The site builds, and a copy of its sources with one fault of each kind does not.
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/../embedding/common.sh"
root=$(realpath "$here/../..")
need /usr/bin/doxygen doxygen

quietly "$root/scripts/build-docs" site
for name in inlay::gesv inlay_gesv inlay.solve; do
    expect site/searchindex.js "\"${name##*[:.]}\"|\"$name\""
done

# The reference has no need of the other pages, and is built sooner without most of itself.
mkdir -p spoiled/{include/inlay,interfaces/python,scripts,docs/reference}
cd spoiled
cp -r "$root/docs/site" docs
cp "$root"/docs/reference/{rules,python}.md docs/reference
cp -r "$root/interfaces/python/inlay" interfaces/python
cp "$root/include/inlay/version.h" include/inlay
cp "$root/scripts/build-docs" scripts
printf '# Inlay\n[a](docs/no-page.md) [b](docs/reference/rules.md#no-heading) [c](no-file.cpp)\n' > README.md
printf 'namespace inlay {\nvoid bare();\n/// Acts.\nvoid acts(int mute);\n}\n' > include/inlay/unshown.hpp
printf 'def silent(quiet): pass\n__all__ += ["silent"]\n' >> interfaces/python/inlay/__init__.py
! scripts/build-docs site 2> log || fail "faults do not fail the build" log
for fault in no-page no-heading no-file 'bare has no comment' 'acts .* parameter mute' 'shows unshown.hpp' \
    'silent has no docstring' 'silent .* parameter quiet'; do
    expect log "$fault"
done
