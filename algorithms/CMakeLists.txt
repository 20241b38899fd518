inlay_part(inlay_algorithms
    blas/gemm.cpp blas/gemm_tuning.cpp blas/syrk.cpp blas/trsm.cpp
    common/entrywise.cpp common/norm.cpp
    lu/gmres.cpp lu/lu.cpp lu/lu_model.cpp lu/lu_tuning.cpp lu/mixed_solve.cpp
    lu/pivot_record.cpp lu/row_exchange.cpp lu/solve.cpp)
