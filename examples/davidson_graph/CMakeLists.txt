add_executable(davidson_graph main.cu)
target_link_libraries(davidson_graph PRIVATE batcheig::batcheig CUDA::cudart_static)
