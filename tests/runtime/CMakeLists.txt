target_sources(inlay-tests PRIVATE
    ipc_transport_test.cpp crew_test.cpp diagnosis_test.cpp distribution_test.cpp graph_test.cpp host_test.cpp
    memory_pool_test.cpp own_policy_test.cpp published_policies_test.cpp queued_tasks_test.cpp team_test.cpp)
