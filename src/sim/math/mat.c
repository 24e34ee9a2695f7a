#include "sim/math/mat.h"

dmat3 mat_inverse(dmat3 m)
{
    dmat3 cofactors = mat(vec_cross(m.row[1], m.row[2]), vec_cross(m.row[2], m.row[0]),
                          vec_cross(m.row[0], m.row[1]));
    return mat_scale(mat_transpose(cofactors), 1 / vec_dot(m.row[0], cofactors.row[0]));
}

/* Cyclic Jacobi rotations. A matrix that is diagonal already keeps its exact entries. */
void mat_diagonalize(dmat3 m, dvec3 *eigenvalues, dquat *axes)
{
    enum { MAX_ROTATIONS = 48 };
    dquat frame = quat_identity();
    for (int step = 0; step < MAX_ROTATIONS; step++) {
        int axis = step % 3, i = (axis + 1) % 3, j = (axis + 2) % 3;
        double off = m.row[i].at[j], first = m.row[i].at[i], second = m.row[j].at[j];
        if (fabs(off) <= DBL_EPSILON * DBL_EPSILON * (fabs(first) + fabs(second)))
            continue;
        double angle = first == second ? PI / 4 : scalar_atan(2 * off / (first - second)) / 2;
        dquat delta = quat_from_axis_angle(vec_axis(axis), angle);
        m = mat_rotate(m, quat_conjugate(delta));
        m.row[i].at[j] = m.row[j].at[i] = 0;
        frame = quat_normalize(quat_mul(frame, delta));
    }
    *eigenvalues = vec(m.row[0].x, m.row[1].y, m.row[2].z);
    *axes = frame;
}
