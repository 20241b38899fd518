// Follows its arguments in turn, and then prints OpenBLAS's kernel. Each is a library to load, or
// `thread`, which starts one.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <thread>

int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
        if (std::string(argv[i]) == "thread") {
            std::thread(pause).detach();
        } else if (dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL) == nullptr) {
            return std::puts(dlerror()), 1;
        }
    }
    std::puts(reinterpret_cast<char* (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_corename"))());
}
