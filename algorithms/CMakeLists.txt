target_sources(inlay PRIVATE gemm.cpp lu.cpp lu_tuning.cpp norm.cpp row_exchange.cpp trsm.cpp)
