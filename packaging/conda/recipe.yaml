# rattler-build build --recipe packaging/conda --channel conda-forge --output-dir DIRECTORY
context:
  starpu_tarball: ${{ env.get("INLAY_STARPU_TARBALL", default="") }}

package:
  name: inlay
  version: 0.2.0  # as in include/inlay/version.h

source:
  - path: ../..
  - if: starpu_tarball
    then:
      path: ${{ starpu_tarball }}
      file_name: starpu.tar
    else:
      url: https://files.inria.fr/starpu/starpu-1.4.7/starpu-1.4.7.tar.gz
      sha256: 1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e
      file_name: starpu.tar

build:
  skip: not linux
  script:
    # Conda-forge has no StarPU, so the package carries its own.
    - export INLAY_STARPU_TARBALL=$SRC_DIR/starpu.tar MPI_HOME=$PREFIX
    - >-
      cmake --preset release $CMAKE_ARGS -DINLAY_TESTS=OFF -DINLAY_CUDA=OFF -DINLAY_BUILD_STARPU=ON
      -DINLAY_PYTHON=ON -DPython_EXECUTABLE=$PYTHON -DBLA_VENDOR=OpenBLAS
    - cmake --build build --parallel $CPU_COUNT
    - cmake --install build --strip
    # The module's folder is an installation of its own, as in a wheel.
    - cmake --install build --strip --prefix $SP_DIR/inlay
    - cmake --install build --strip --prefix $SP_DIR/inlay --component python

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
    - make
    - patch
    - pkg-config
  host:
    - openmpi
    - scalapack
    - libhwloc
    - libxml2-devel
    - openblas * *pthreads*
    - fmt
    - nlohmann_json
    - cli11
    - python
    - pybind11
  run:
    - python
    - numpy >=1.24
    - scipy >=1.10
    - libopenblas
    - scalapack

tests:
  - script:
      - inlay-hpl -N 1000
      - python -c "import inlay, numpy as np; inlay.configure(min_size=0); a = np.random.rand(600, 600); assert np.allclose(a @ inlay.solve(a, a[0]), a[0])"
  - package_contents:
      include: [inlay/inlay.h, inlay/inlay.f90]

about:
  summary: A task-graph runtime for dense linear algebra
  license: BSD-3-Clause AND LGPL-2.1-or-later
  license_file:
    - LICENSE
    - build/.deps/starpu/share/doc/starpu/COPYING.LGPL
