/* Pushes a crate along a rough floor for a second, lets it slide to rest, and prints the ledger.
 *
 *     cc push.c -o push $(pkg-config --cflags --libs ohaosim)
 */
#include <ohaosim.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const crate_on_a_floor =
    "world: {gravity: [0, -10, 0], dt: 0.01}\n"
    "bodies:\n"
    "  - {shape: plane, friction: 0.5}\n"
    "  - {name: crate, mass: 2, friction: 0.5, position: [0, 0.1, 0],\n"
    "     shape: {type: box, size: [1, 0.2, 1]}}\n";

static void check(ohaosim_error *error)
{
    if (!error)
        return;
    (void)fprintf(stderr, "%s\n", ohaosim_error_message(error));
    ohaosim_error_free(error);
    exit(EXIT_FAILURE);
}

int main(void)
{
    ohaosim_scene *scene = NULL;
    ohaosim_world *world = NULL;
    size_t crate = 0;
    check(ohaosim_scene_parse(crate_on_a_floor, NULL, NULL, &scene));
    check(ohaosim_world_create(scene, 1, &world));
    check(ohaosim_find_body(world, "crate", &crate));

    for (int tick = 0; tick < 100; tick++) {
        check(ohaosim_apply_force(world, crate, (const double[]){20, 0, 0}, NULL));
        check(ohaosim_step(world, 1));
    }
    check(ohaosim_step(world, 200));

    double distance[3];
    size_t count = 0;
    check(ohaosim_evaluate(world, "crate.position.x", distance, &count));
    printf("The crate went %.3f m.\n", distance[0]);

    const ohaosim_account *accounts = NULL;
    check(ohaosim_ledger(world, &accounts, &count));
    for (size_t i = 0; i < count; i++)
        if (accounts[i].work > 1e-3 || accounts[i].work < -1e-3)
            printf("%s did %.3f J of work.\n", accounts[i].source, accounts[i].work);

    ohaosim_world_free(world);
    ohaosim_scene_free(scene);
    return EXIT_SUCCESS;
}
