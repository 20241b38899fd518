target_sources(inlay PRIVATE atomic_file.cpp model.cpp store.cpp)
include(Shipped.cmake)
inlay_embed_models(inlay)
