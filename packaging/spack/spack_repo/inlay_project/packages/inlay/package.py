# ruff: noqa: F403, F405
from pathlib import Path

from spack.package import *
from spack_repo.builtin.build_systems.cmake import CMakePackage, generator
from spack_repo.builtin.build_systems.cuda import CudaPackage


class Inlay(CMakePackage, CudaPackage):
    """A task-graph runtime for dense linear algebra on CPUs, GPUs and clusters."""

    git = Path(__file__).resolve().parents[6].as_uri()  # the checkout that has this file

    license("BSD-3-Clause")
    version("main", branch="main")
    variant("python", default=False, description="Build the Python module")
    generator("ninja")

    # Spack's own StarPU lacks the patches in scripts/starpu-patches.
    resource(
        name="starpu",
        url="https://files.inria.fr/starpu/starpu-1.4.7/starpu-1.4.7.tar.gz",
        sha256="1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e",
        expand=False,
        placement="starpu",
    )

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("gmake", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi")
    depends_on("hwloc@2:")
    depends_on("openblas")
    depends_on("fmt@9: +pic")
    depends_on("nlohmann-json@3.9:")
    depends_on("cli11@2:")
    depends_on("cuda@12.1:", when="+cuda")
    with when("+python"):
        extends("python")
        depends_on("python@3.11:")
        depends_on("py-pybind11@2.10:", type="build")
        depends_on("py-numpy@1.24:", type="run")
        depends_on("py-scipy@1.10:", type="run")
    conflicts("%gcc@:11")

    def setup_build_environment(self, env):
        tarball = Path(self.stage.source_path, "starpu", "starpu-1.4.7.tar.gz")
        env.set("INLAY_STARPU_TARBALL", str(tarball))

    def cmake_args(self):
        arguments = [
            self.define("BLA_VENDOR", "OpenBLAS"),
            self.define("CMAKE_UNITY_BUILD", True),
            self.define("INLAY_BUILD_STARPU", True),
            self.define("INLAY_TESTS", False),
            self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx),
            self.define_from_variant("INLAY_CUDA", "cuda"),
            self.define_from_variant("INLAY_PYTHON", "python"),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            generations = self.spec.variants["cuda_arch"].value
            arguments.append(self.define("CMAKE_CUDA_ARCHITECTURES", generations))
        return arguments

    @run_after("install", when="+python")
    def install_module(self):
        """The module's folder is an installation of its own, as in a wheel."""
        folder = join_path(python_platlib, "inlay")
        for component in ("Unspecified", "python"):
            cmake("--install", self.build_directory, "--prefix", folder, "--component", component)
