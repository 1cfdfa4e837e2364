add_library(batcheig_kernels STATIC
  architectures.cu
  basis/basis.cu
  basis/cutoff.cu
  hb2st/hb2st.cu
  he2hb/he2hb.cu
  hegst/hegst.cu
  hetrd/hetrd.cu
  hetrd/resident.cu
  io/check_sizes.cu
  io/conclude.cu
  io/descriptors.cu
  io/load.cu
  io/store.cu
  on_chip/finish.cu
  on_chip/reduce.cu
  potrf/potrf.cu
  stedc/stedc.cu
  sturm/sturm.cu
  tiny/tiny.cu
  trsm/trsm.cu
  unmtr/unmtr.cu
  unmtr_hb2st/unmtr_hb2st.cu
  verify/verify.cu
  workspace.cu)
target_link_libraries(batcheig_kernels PUBLIC batcheig_internal PRIVATE CUDA::cudart_static)
