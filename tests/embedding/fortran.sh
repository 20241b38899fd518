#!/usr/bin/env bash
# The Fortran module: it has all of the C interface, agrees with C on every type, and works.
#
#   fortran.sh LIBINLAY MODULE_SOURCE
library=$(realpath "$1") module=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
include=$(realpath "$here/../../include")
fortran=(gfortran -std=f2018 -Wall -Wextra -Werror)
read -ra link <<< "${LDFLAGS:-}"
link+=("$library" "-Wl,-rpath,$(dirname "$library")" "-Wl,--allow-shlib-undefined")

"${fortran[@]}" -O2 -c "$module" -o inlay.o
"${fortran[@]}" -O2 "$here/fortran_host.f90" inlay.o "${link[@]}" -o host
quietly ./host

# The library, and not the generator, says which functions there are.
nm -D --defined-only "$library" | awk '$2 == "T" && $3 ~ /^inlay_/ { sub(/@.*/, "", $3); print $3 }' > functions
expect functions '^inlay_gesv$'
{ sed 's/^/use inlay, only: /' functions && echo end; } > every_function.f90
quietly "${fortran[@]}" -fsyntax-only every_function.f90

# One program in each language prints every constant, and the size of every struct.
grep -oP '\bINLAY_(?!INLAY_H|VERSION)[A-Z0-9_]+' "$include/inlay/inlay.h" | sort -u > constants
sed -n 's/^typedef struct \(.*\) {$/\1/p' "$include/inlay/inlay.h" > structs
expect structs '^inlay_matrix$'
{
    printf '#include <inlay/inlay.h>\n#include <stdio.h>\nint main(void) {\n'
    sed 's/.*/printf("& %d\\n", &);/' constants
    sed 's/.*/printf("& %zu\\n", sizeof(&));/' structs
    echo '}'
} | cc -xc "-I$include" - -o in_c
{
    printf 'use inlay\nuse iso_c_binding\nimplicit none\n'
    sed 's/.*/type(&) :: some_&/' structs
    sed "s/.*/print '(a, i0)', '& ', &/" constants
    sed "s/.*/print '(a, i0)', '& ', c_sizeof(some_&)/" structs
    echo end
} > in_fortran.f90
gfortran in_fortran.f90 -o in_fortran
diff <(./in_c) <(./in_fortran) || fail "C and Fortran disagree"

printf 'use inlay\nreal :: a(2, 2)\ntype(inlay_matrix) :: view\nview = inlay_view(a)\nend\n' > no_target.f90
! gfortran -fsyntax-only no_target.f90 2> log || fail "a view of an array that is no target compiles"
sed 's/real ::/real, target ::/' no_target.f90 > target.f90
quietly gfortran -fsyntax-only target.f90
