target_sources(inlay-tests PRIVATE
    agreement_test.cpp batches_test.cpp beyond_gpu_test.cpp calls_test.cpp cholesky_test.cpp
    fills_test.cpp inline_test.cpp inverse_test.cpp level3_test.cpp math_test.cpp mixed_test.cpp
    order_test.cpp panel_test.cpp products_test.cpp qr_test.cpp several_gpus_test.cpp solvers_test.cpp
    syrk_test.cpp task_graph_test.cpp workspace_test.cpp
    eigen_test.cpp failure_test.cpp other_triangle_test.cpp reservation_test.cpp waiting_test.cpp
    batched_solvers_test.cpp condition_test.cpp ldl_test.cpp svd_test.cpp)
