target_sources(inlay PRIVATE atomic_file.cpp model.cpp store.cpp)
