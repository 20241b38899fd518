# Each codelet is a header, a .cpp with its CPU body and a .cu with its CUDA body.
set(codelets
    blas/batched_gemm blas/gemm blas/syrk blas/trmm blas/trsm
    cholesky/factor_cholesky
    entrywise/checksum entrywise/convert entrywise/copy entrywise/densify entrywise/fill_random
    entrywise/hpl_generator entrywise/largest entrywise/row_norms entrywise/scale
    entrywise/scale_rows entrywise/triangle
    lu/factor_panel lu/permute_rows lu/solve_by_inverse lu/spread_panel lu/swap_rows lu/unpivoted_panel
    qr/factor_qr qr/inner_products)

inlay_part(inlay_codelets base/thin_gemm.cpp qr/householder.cpp)
list(TRANSFORM codelets APPEND .cpp OUTPUT_VARIABLE cpu_bodies)
target_sources(inlay_codelets PRIVATE ${cpu_bodies})
set_source_files_properties(base/thin_gemm.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

foreach(codelet emulated/emulated_gemm ${codelets})
    cmake_path(GET codelet FILENAME name)
    string(APPEND includes "#include \"codelets/${codelet}.hpp\"\n")
    string(APPEND calibrations "    calibrate_${name}(on, time);\n")
endforeach()
configure_file(all.hpp.in all.hpp @ONLY)

# nvcc takes seconds to read its headers, so a family's CUDA bodies are compiled together.
if(INLAY_WITH_CUDA)
    list(TRANSFORM codelets REPLACE "/.*" "" OUTPUT_VARIABLE families)
    list(REMOVE_DUPLICATES families)
    foreach(family ${families})
        set(bodies ${codelets})
        list(FILTER bodies INCLUDE REGEX "^${family}/")
        list(TRANSFORM bodies REPLACE ".+" "#include \"codelets/\\0.cu\"\n")
        string(JOIN "" text ${bodies})
        file(CONFIGURE OUTPUT ${family}.cu CONTENT "${text}")
        target_sources(inlay_codelets PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${family}.cu)
    endforeach()
    # Its instructions are Hopper's alone, and it is never launched on another GPU.
    file(CONFIGURE OUTPUT emulated.cu CONTENT "#include \"codelets/emulated/emulated_gemm.cu\"\n")
    inlay_part(inlay_emulated ${CMAKE_CURRENT_BINARY_DIR}/emulated.cu)
    set_target_properties(inlay_emulated PROPERTIES CUDA_ARCHITECTURES OFF)
    target_compile_options(inlay_emulated PRIVATE -gencode=arch=compute_90a,code=sm_90a)
endif()
