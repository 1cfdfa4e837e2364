// The launches of hetrd that keep each trailing matrix on chip throughout. At most `remaining` columns are unreduced.
#pragma once

#include "kernels/group.hpp"

namespace batcheig::kernels {

/// The largest `remaining` at which the squares of all the problems fit at once, with at most so many rows a block.
template <class T>
int resident_square_limit(const Group<T>& group, int most_rows);

/// Reduces all that remains.
template <class T>
void reduce_resident_squares(const Group<T>& group, int remaining);

/// The largest `remaining` at which a triangle fits in its blocks.
template <class T>
int resident_triangle_limit(const Group<T>& group);

/// Reduces all but the tail.
template <class T>
void reduce_resident_triangles(const Group<T>& group, int remaining);

}  // namespace batcheig::kernels
