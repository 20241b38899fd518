// A wheel's libraries link this in place of CUDA's, so that they load where those are missing. Each
// function jumps to its namesake in CUDA. Without CUDA it fails, as it would with no driver.
//
// cuda_functions.h has a line FORWARD(library, function) for each, which the wheel's build finds.

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { cuda_error_no_device = 100 };

static int without_cuda(void) {
    return cuda_error_no_device;
}

#define FORWARD(library, function)                                                    \
    __attribute__((used)) static void* address_of_##function = without_cuda;          \
    __asm__(".text; .globl " #function "; .type " #function ", @function; " #function \
            ": jmp *address_of_" #function "(%rip)");
#include "cuda_functions.h"
#undef FORWARD

static struct Function {
    const char* library;
    const char* name;
    void** address;
    void* found;
} functions[] = {
#define FORWARD(library, function) {library, #function, &address_of_##function, NULL},
#include "cuda_functions.h"
};
enum { function_count = sizeof functions / sizeof *functions };

static char cause[256] = "there is no NVIDIA driver";

static const char* say_cause(void) {
    return cause;
}

static void* open_in(const char* prefix, const char* folder, const char* library) {
    char path[PATH_MAX];
    if (prefix == NULL || *prefix == '\0') return NULL;
    snprintf(path, sizeof path, "%s/%s%s", prefix, folder, library);
    return dlopen(path, RTLD_LAZY);
}

// One that PyTorch or CuPy has loaded comes first, so that the process has only that one.
static void* open_library(const char* library) {
    void* opened = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (opened == NULL) opened = open_in(getenv("INLAY_CUDA_LIBRARIES"), "", library);
    if (opened == NULL) opened = dlopen(library, RTLD_LAZY);
    if (opened == NULL) opened = open_in(getenv("CUDA_HOME"), "lib64/", library);
    return opened != NULL ? opened : open_in("/usr/local/cuda", "lib64/", library);
}

__attribute__((constructor)) static void find_cuda(void) {
    address_of_cudaGetErrorString = say_cause;
    if (dlopen("libcuda.so.1", RTLD_LAZY) == NULL) return;
    void* library = NULL;
    for (int i = 0; i < function_count; ++i) {
        struct Function* const function = &functions[i];
        if (i == 0 || strcmp(function->library, functions[i - 1].library) != 0)
            library = open_library(function->library);
        function->found = library == NULL ? NULL : dlsym(library, function->name);
        if (function->found != NULL) continue;
        snprintf(cause, sizeof cause, "%s is %s. For it, run: pip install --upgrade 'inlay[cu13]'",
                 function->library, library == NULL ? "not installed" : "too old");
        return;
    }
    for (int i = 0; i < function_count; ++i) *functions[i].address = functions[i].found;
}
