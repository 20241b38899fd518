# Each codelet is a header, a .cpp with its CPU body and a .cu with its CUDA body.
set(codelets
    blas/gemm blas/symm blas/syr2k blas/syrk blas/trmm blas/trsm
    cholesky/factor_cholesky
    eigen/apply_merges eigen/chase_bulges eigen/apply_bundles eigen/leaves eigen/multiply_strip
    eigen/secular eigen/two_sided_factors eigen/vendor_heev
    entrywise/checksum entrywise/convert entrywise/copy entrywise/densify entrywise/fill_random
    entrywise/hpl_generator entrywise/largest entrywise/row_norms entrywise/scale
    entrywise/scale_rows entrywise/triangle
    lu/factor_panel lu/permute_rows lu/solve_by_inverse lu/spread_panel lu/swap_rows lu/unpivoted_panel
    qr/factor_qr qr/form_triangle qr/inner_products
    svd/polar_svd svd/vendor_svd
    ldl/factor_ldl ldl/solve_ldl ldl/update_ldl)
# So is each step on a batch's items. Their tasks learn their models from real calls. Only Python's
# routines take those in stacks/.
set(steps
    batched/batched_gemm batched/copy_items batched/decompose_items batched/factor_items
    batched/reflect_items batched/solve_items
    stacks/condition_items stacks/determinant_items stacks/divide_items stacks/ldl_items
    stacks/transfer_items)

inlay_part(inlay_codelets base/thin_gemm.cpp ldl/ldl_pivots.cpp qr/householder.cpp)
list(TRANSFORM codelets APPEND .cpp OUTPUT_VARIABLE cpu_bodies)
target_sources(inlay_codelets PRIVATE ${cpu_bodies})
target_compile_options(inlay_codelets PRIVATE $<$<CONFIG:Release>:-O3>)
set_source_files_properties(base/thin_gemm.cpp eigen/apply_bundles.cpp eigen/chase_bulges.cpp
                            PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

foreach(family batched stacks)
    list(TRANSFORM steps APPEND .cpp OUTPUT_VARIABLE bodies)
    list(FILTER bodies INCLUDE REGEX ^${family}/)
    inlay_part(inlay_${family}_steps ${bodies})
    target_compile_options(inlay_${family}_steps PRIVATE -ffp-contract=fast)
endforeach()
target_compile_options(inlay_stacks_steps PRIVATE $<$<CONFIG:Release>:-O3>)

foreach(codelet emulated/emulated_gemm ${codelets})
    cmake_path(GET codelet FILENAME name)
    string(APPEND includes "#include \"codelets/${codelet}.hpp\"\n")
    string(APPEND calibrations "    calibrate_${name}(on, time);\n")
endforeach()
configure_file(all.hpp.in all.hpp @ONLY)

if(NOT INLAY_WITH_CUDA)
    return()
endif()

# nvcc takes seconds to read its headers, so the families' CUDA bodies are compiled together.
function(inlay_cuda_unit name families)
    set(bodies emulated/emulated_gemm emulated/cublas_products emulated/hopper_products ${codelets} ${steps})
    list(FILTER bodies INCLUDE REGEX "^(${families})(/|$)")
    list(TRANSFORM bodies REPLACE ".+" "#include \"codelets/\\0.cu\"\n")
    string(JOIN "" text ${bodies})
    file(CONFIGURE OUTPUT ${name}.cu CONTENT "${text}")
    set(target inlay_cuda_${name})
    inlay_part(${target} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
    target_compile_options(${target} PRIVATE --threads=0 ${ARGN})
    if(ARGN)
        set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES OFF)
    endif()
endfunction()

# Most of nvcc's time goes into PTX, which it would make anew for each generation. These options
# make it only for the oldest, and for `newer` if the source has instructions of that one. They are
# empty if the generations are not plain numbers.
function(inlay_shared_ptx result)
    set(newer ${ARGN})
    set(generations ${CMAKE_CUDA_ARCHITECTURES})
    list(SORT generations COMPARE NATURAL)
    set(${result} "" PARENT_SCOPE)
    foreach(generation ${generations})
        if(NOT generation MATCHES "^([0-9]+)(-real|-virtual)?$")
            return()
        endif()
        set(number ${CMAKE_MATCH_1})
        if(NOT ptx)
            set(ptx ${number})
        elseif(number GREATER_EQUAL "${newer}" AND ptx LESS "${newer}")
            set(ptx ${newer})
        endif()
        if(NOT generation MATCHES virtual)
            list(APPEND options -gencode=arch=compute_${ptx},code=sm_${number})
        endif()
        if(NOT generation MATCHES real)
            list(APPEND options -gencode=arch=compute_${ptx},code=compute_${ptx})
        endif()
    endforeach()
    set(${result} ${options} PARENT_SCOPE)
endfunction()

inlay_shared_ptx(for_any)
inlay_shared_ptx(for_hopper 90)
list(TRANSFORM codelets REPLACE "/.*" "" OUTPUT_VARIABLE others)
list(REMOVE_ITEM others blas lu)
list(JOIN others | others)
inlay_cuda_unit(batched batched ${for_any})
inlay_cuda_unit(stacks stacks ${for_any})
inlay_cuda_unit(blas blas ${for_hopper})
inlay_cuda_unit(lu lu ${for_hopper})
inlay_cuda_unit(others ${others} ${for_hopper})
inlay_cuda_unit(emulated emulated/emulated_gemm|emulated/cublas_products ${for_any})
# Its instructions are Hopper's alone, and it is never launched on another GPU.
inlay_cuda_unit(hopper emulated/hopper_products -gencode=arch=compute_90a,code=sm_90a)
