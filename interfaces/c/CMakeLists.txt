target_sources(inlay PRIVATE c_routines.cpp c_runtime.cpp)
# These only pass arguments on, in every pairing of types, which is slow to optimise.
set_source_files_properties(c_routines.cpp TARGET_DIRECTORY inlay PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
