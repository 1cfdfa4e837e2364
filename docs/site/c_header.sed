# Prepares a C header for Doxygen.

# Each "---- Title ----" starts a group, so that the reference keeps the header's order.
s|/\* ---- ([^\n]*) ---- \*/|/** @name \1 */|g

# A typedef and the anonymous enum of its codes become one entry.
s|typedef int32_t (\w+);\nenum \{|\nenum \1 {|g
