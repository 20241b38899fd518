inlay_part(inlay_algorithms
    batched/linear_systems.cpp
    blas/blas_plan.cpp blas/gemm.cpp blas/symm.cpp blas/syrk.cpp blas/trsm.cpp
    cholesky/cholesky.cpp
    common/entrywise.cpp common/norm.cpp common/plan.cpp common/triangles.cpp
    eigen/band.cpp eigen/bulge_chase.cpp eigen/deflation.cpp eigen/divide_and_conquer.cpp
    eigen/eigen.cpp eigen/eigen_plan.cpp eigen/generalized.cpp
    inverse/condition.cpp inverse/inverse.cpp
    ldl/ldl.cpp ldl/ldl_plan.cpp
    lu/lu.cpp lu/lu_model.cpp lu/lu_plan.cpp lu/row_exchange.cpp lu/solve.cpp
    mixed/gmres.cpp mixed/mixed_solve.cpp
    qr/block_reflector.cpp qr/qr.cpp
    svd/decomposition.cpp svd/svd.cpp svd/svd_plan.cpp svd/upper_band.cpp)
# These only submit tasks, and -O3 takes nearly twice as long over them.
target_compile_options(inlay_algorithms PRIVATE $<$<CONFIG:Release>:-O1>)

# Each folder is a unit, so that a change is soon compiled. One unit for all takes half as long.
if(NOT INLAY_SANITIZE)
    set_target_properties(inlay_algorithms PROPERTIES UNITY_BUILD_MODE GROUP)
endif()
get_target_property(sources inlay_algorithms SOURCES)
foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
