inlay_part(inlay_perfmodels atomic_file.cpp model.cpp store.cpp)
include(Shipped.cmake)
inlay_embed_models(inlay_perfmodels)
