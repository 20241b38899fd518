#pragma once
// All of Inlay's C++ interface. It includes no StarPU, CUDA or MPI header.

#include "inlay/factorization.hpp"
#include "inlay/routines.hpp"
