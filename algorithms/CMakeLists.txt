target_sources(inlay PRIVATE entrywise.cpp gemm.cpp gemm_tuning.cpp gmres.cpp lu.cpp lu_tuning.cpp
    mixed_solve.cpp norm.cpp row_exchange.cpp solve.cpp trsm.cpp)
