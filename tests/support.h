/* What the tests share. Every world that they start is freed when the test ends. */
#ifndef OHAOSIM_TESTS_SUPPORT_H
#define OHAOSIM_TESTS_SUPPORT_H

#include <check.h>

#include "io/scene/scene.h"
#include "sim/dynamics/stepper.h"
#include "sim/world/world.h"

#ifdef NDEBUG
#error "The tests rely on the engine's asserts"
#endif

/* Defines a test that runs once for each `row` below `count`, in the suite of its file. */
#define TEST_ROWS(name, count)                                                                     \
    static void name(int row);                                                                     \
    __attribute__((constructor)) static void name##_register(void)                                 \
    {                                                                                              \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        test_register(&test, (int)(count));                                                        \
    }                                                                                              \
    static void name(int row __attribute__((unused)))
#define TEST(name) TEST_ROWS(name, 1)

/* For `bodies`: 27 cubes of side 0.5, named box_0 and so on, that tumble into a narrow bin. */
#define BIN_OF_BOXES                                                                               \
    "{shape: {type: plane}}, {name: 'wall_{s}_{z}', repeat: [{s: 2}, {z: 2}],"                     \
    " shape: {type: plane, normal: [(1 - z)*(1 - 2*s), 0, z*(1 - 2*s)], offset: -1.4}},"           \
    " {name: 'box_{k}', repeat: {k: 27}, shape: {type: box, size: [0.5, 0.5, 0.5]},"               \
    " orientation: random, position: [0.9*(k - 3*floor(k/3) - 1), 0.5 + 0.9*floor(k/9),"           \
    " 0.9*(floor(k/3) - 3*floor(k/9) - 1)]}"

void test_register(const TTest *test, int rows);
void release_everything(void);

/* Each takes a scene's text as a printf format, and fails the test if that does not load. */
struct scene *load(const char *format, ...) PRINTF_LIKE(1, 2);
struct world *start(const char *format, ...) PRINTF_LIKE(1, 2);
struct world *simulate(const char *format, ...) PRINTF_LIKE(1, 2);

/* A file of the source tree, with KEY=VALUE assignments between spaces. */
struct scene *load_shipped(const char *path, const char *assignments, ...) PRINTF_LIKE(2, 3);
struct scene *load_request(struct scene_request request);
struct world *start_on(const struct scene *scene, struct machine machine);
struct world *step_to(struct world *world, double seconds);
struct world *finish(struct world *world);
/* Puts every body so deep in debt that the direct method is never tried. */
struct world *prefer_substeps(struct world *world);
/* Runs to the end, and fails the test unless some tick is sub-stepped. */
struct world *finish_by_substeps(struct world *world);

/* Whether any body was sub-stepped when it was last in an island. */
bool any_substepped(const struct world *world);

/* Of an expression, now. */
double value(const struct world *world, const char *expression);
uint64_t hash_of(const struct world *world);
const struct finding *finding_of(const struct world *world, enum finding_code code);

/* The run would exit 0, and its ledger closes. */
void assert_passes(const struct world *world, enum severity fail_on);
#define assert_sound(world) assert_passes(world, SEVERITY_WARNING)
/* The scene is refused, and the first problem has these words at this line and column (if not 0).
 */
void assert_refused(const char *scene, const char *words, unsigned line, unsigned column);

#define assert_near(got, wanted, tolerance)                                                        \
    do {                                                                                           \
        double got_ = (got), wanted_ = (wanted);                                                   \
        ck_assert_msg(fabs(got_ - wanted_) <= (tolerance), "%s is %.15g, not %.15g", #got, got_,   \
                      wanted_);                                                                    \
    } while (0)

#endif
