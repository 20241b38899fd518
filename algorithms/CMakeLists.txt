target_sources(inlay PRIVATE entrywise.cpp gemm.cpp lu.cpp lu_tuning.cpp norm.cpp row_exchange.cpp
    solve.cpp trsm.cpp)
