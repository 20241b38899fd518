# What scripts/build-wheel builds with. The wheels carry its hwloc and OpenBLAS.
channels: [conda-forge, nodefaults]
dependencies:
  - gcc 12.*  # from 13 on, <iostream> needs a part of libstdc++ that must not be there twice
  - gxx 12.*
  - sysroot_linux-64 2.28.*
  - cmake >=3.25
  - ninja
  - make
  - patch
  - pkg-config
  - libhwloc
  - libxml2-16 2.15.4 hbdfff7e_*  # the build without ICU, which is as large as OpenBLAS
  - openblas * *pthreads*
  - fmt
  - cli11
  - nlohmann_json
  - auditwheel
  - patchelf
  - wheel
