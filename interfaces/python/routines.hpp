#pragma once

#include <unistd.h>

#include "interfaces/python/matrix.hpp"

namespace inlay::python {

/// Lets other Python threads run. Before Python 3.14, a daemon thread that asks for the GIL during
/// the interpreter's exit is unwound, which C++ cannot survive. It stays here instead.
class WithoutGil {
public:
    WithoutGil() = default;
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;
    ~WithoutGil() {
        try {
            PyEval_RestoreThread(thread_);
        } catch (...) {
            for (;;) pause();
        }
    }

private:
    PyThreadState* thread_ = PyEval_SaveThread();
};

/// Adds a method for each routine of the lists, on matrices and on stacks, and for copies and
/// norms.
void define_routines(pybind11::class_<Runtime>& runtimes);

}  // namespace inlay::python
