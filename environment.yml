# What ./run builds with where it cannot install the system's packages. docs/building.md says when.
name: inlay
channels:
  - conda-forge
dependencies:
  # Every supported CUDA toolkit takes this GCC.
  - gcc=12
  - gxx=12
  - binutils
  - cmake>=3.25
  - ninja
  - make
  - patch
  - pkg-config
  - curl
  - openmpi
  - openssh  # mpirun does not start without it, even on one host
  - scalapack
  - libhwloc
  - libxml2-devel  # pkg-config does not find hwloc without it
  - openblas=*=*pthreads*
  - fmt
  - nlohmann_json
  - cli11
  # For ./run python and ./run simulator.
  - python>=3.11
  - pybind11
  - scipy
