# Puts the shared library into the wheel. A wheel cannot hold symbolic links, so its name has no version.
set_property(TARGET batcheig PROPERTY VERSION)
set_property(TARGET batcheig PROPERTY SOVERSION)

# It goes on finding the CUDA and LAPACK that it was linked against, wherever they are.
set_property(TARGET batcheig PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS batcheig LIBRARY DESTINATION batcheig COMPONENT python)
