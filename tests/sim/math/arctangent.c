#include "sim/math/arctangent.h"

#include "support.h"

TEST(the_quick_arctangent_is_right_to_rounding_all_round_the_circle)
{
    for (int i = -4000; i <= 4000; i++) {
        double y = 3 * scalar_sin(i * PI / 4000), x = 3 * scalar_cos(i * PI / 4000);
        double wanted = scalar_atan2(y, x);
        assert_near(quick_atan2(y, x), wanted, 4 * DBL_EPSILON * fabs(wanted));
    }
    ck_assert(quick_atan2(1e-200, 1) == 1e-200);
    ck_assert(quick_atan2(0, 0) == 0);
    ck_assert(quick_atan2(-0.0, -1) == -PI);
    ck_assert(isnan(quick_atan2(NAN, 1)));
}
