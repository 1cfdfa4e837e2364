# What scripts/wheel builds with. third-party/NOTICE names the parts that end up in the wheel.
channels: [conda-forge, nodefaults]
dependencies:
  - sysroot_linux-64=2.28 # The oldest glibc that the wheel runs on.
  - gxx_linux-64=12
  - libgomp=16.2
  - openblas=0.3.21=pthreads* # src/cpu/linalg/private_openblas.cpp replaces some of its internal functions.
  - cuda-nvcc=13.0
  - cuda-nvtx-dev=13.0
  - cuda-cuobjdump=13.0 # For tests/wheel.
  - python=3.12
  - auditwheel
  - cmake
  - ninja
  - patchelf
  - pip
