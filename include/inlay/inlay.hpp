#pragma once
// Inlay's routines. It includes no StarPU, CUDA or MPI header. Your own tasks also need graph.hpp.

#include "inlay/factorization.hpp"
#include "inlay/routines.hpp"
#include "inlay/strided.hpp"
