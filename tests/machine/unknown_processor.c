// In LD_AUDIT, it makes OpenBLAS pick the kernel that it has for a processor that it does not know.
// OpenBLAS alone is told that OPENBLAS_CORETYPE names that kernel, unless the variable is set.
// Unlike a preloaded library, this stays in place when a test sets LD_PRELOAD. It links nothing.

#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <link.h>
#include <stddef.h>

static char* (*true_getenv)(const char*);

static int starts_with(const char* text, const char* start) {
    while (*start != '\0' && *text == *start) ++text, ++start;
    return *start == '\0';
}

static char* getenv_for_openblas(const char* name) {
    char* const value = true_getenv(name);
    return value == NULL && starts_with(name, "OPENBLAS_CORETYPE") ? "PRESCOTT" : value;
}

// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
unsigned la_version(unsigned version) {
    return version;
}

unsigned la_objopen(struct link_map* library, Lmid_t space, uintptr_t* cookie) {
    for (const char* rest = library->l_name; *rest != '\0'; ++rest) {
        if (starts_with(rest, "/libopenblas")) return LA_FLG_BINDFROM;
    }
    return LA_FLG_BINDTO;
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned index, uintptr_t* from, uintptr_t* to,
                       unsigned* flags, const char* name) {
    if (!starts_with(name, "getenv")) return symbol->st_value;
    true_getenv = (char* (*)(const char*))symbol->st_value;  // NOLINT(performance-no-int-to-ptr)
    return (uintptr_t)getenv_for_openblas;
}
// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name)
