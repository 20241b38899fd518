"""Dense linear algebra on cores and GPUs, with the names and arguments of `scipy.linalg`.

    import inlay
    x = inlay.solve(a, b)

The runtime starts at the first call that is large enough to need it.
"""

from inlay._distributed import DistributedMatrix, distributed, scatter
from inlay._eigen import eigh, eigvalsh
from inlay._factorization import Factorization, factor
from inlay._factors import cho_factor, cho_solve, cholesky, lu_factor, lu_solve
from inlay._ldl import ldl
from inlay._least_squares import lstsq
from inlay._matmul import matmul
from inlay._mixed import solve_mixed
from inlay._programs import point_to_nvidias_wheels
from inlay._qr import qr
from inlay._runtime import Trace, configure, emulated_flops, free_caches, trace
from inlay._solvers import det, inv, slogdet, solve, solve_triangular
from inlay._svd import pinv, polar, svd, svdvals
from inlay._version import __version__

point_to_nvidias_wheels()
del point_to_nvidias_wheels

__all__ = [
    "DistributedMatrix",
    "Factorization",
    "Trace",
    "__version__",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "configure",
    "det",
    "distributed",
    "eigh",
    "eigvalsh",
    "emulated_flops",
    "factor",
    "free_caches",
    "inv",
    "ldl",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "pinv",
    "polar",
    "qr",
    "scatter",
    "slogdet",
    "solve",
    "solve_mixed",
    "solve_triangular",
    "svd",
    "svdvals",
    "trace",
]
