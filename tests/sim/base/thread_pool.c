#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/cpus.h"
#include "sim/base/parallel.h"
#include "support.h"

enum { TEAM = 3, STAGES = 200, OWNERS = 4 };

static int count_threads(void)
{
    DIR *folder = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(folder);
    int count = 0;
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

struct relay {
    int cells[TEAM], size;
};

/* In each stage every member takes its neighbour's number and adds 1. */
static void pass_on(void *context, struct worker worker)
{
    struct relay *relay = context;
    for (int stage = 0; stage < STAGES; stage++) {
        int next = relay->cells[(worker.index + 1) % worker.count] + 1;
        worker_wait(worker);
        relay->cells[worker.index] = next;
        worker_wait(worker);
    }
    if (worker.index == 0)
        relay->size = worker.count;
}

/* The size of the team that was had, or 0 if its members fell out of step. */
static int run_relay(void)
{
    struct relay relay = {0};
    parallel_whole_team(TEAM, pass_on, &relay);
    for (int i = 0; i < relay.size; i++)
        if (relay.cells[i] != STAGES)
            return 0;
    return relay.size;
}

static void count_visits(void *context, struct work_range span)
{
    int *visits = context;
    for (size_t i = span.first; i < span.end; i++)
        visits[i]++;
}

TEST(each_item_is_visited_once_at_any_number_of_threads)
{
    enum { ITEMS = 101, ROUNDS = 2000 };
    int visits[ITEMS] = {0};
    for (int round = 0; round < ROUNDS; round++)
        ck_assert_uint_eq(parallel_blocks(1 + round % 20, ITEMS, 4, count_visits, visits), 26);
    for (int i = 0; i < ITEMS; i++)
        ck_assert_int_eq(visits[i], ROUNDS);
}

static void run_inner_relay(void *context, struct worker worker)
{
    ((int *)context)[worker.index] = run_relay();
}

TEST(a_team_inside_a_team_has_one_member)
{
    int sizes[TEAM] = {0};
    parallel_whole_team(TEAM, run_inner_relay, sizes);
    for (int i = 0; i < TEAM; i++)
        ck_assert_int_eq(sizes[i], 1);
    ck_assert_int_eq(run_relay(), TEAM);
}

/* Runs it on new threads, which have no workers yet, and requires each to return non-NULL. */
static void run_on_new_threads(int count, void *(*function)(void *), void *arguments[])
{
    pthread_t threads[OWNERS];
    for (int i = 0; i < count; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, function, arguments[i]), 0);
    for (int i = 0; i < count; i++) {
        void *result = NULL;
        ck_assert_int_eq(pthread_join(threads[i], &result), 0);
        ck_assert_ptr_nonnull(result);
    }
}

static void *start_workers_on_demand(void *argument)
{
    int before = count_threads(), visits[8] = {0};
    parallel_blocks(TEAM, 8, 8, count_visits, visits);
    parallel_blocks(1, 8, 1, count_visits, visits);
    ck_assert_int_eq(count_threads(), before);
    ck_assert_int_eq(run_relay(), TEAM);
    ck_assert_int_eq(run_relay(), TEAM);
    ck_assert_int_eq(count_threads(), before + TEAM - 1);
    *(int *)argument = before - 1;
    return argument;
}

TEST(workers_start_when_needed_and_end_with_their_owner)
{
    int others = 0;
    run_on_new_threads(1, start_workers_on_demand, (void *[]){&others});
    /* A joined thread stays listed for a moment. */
    for (int tries = 0; tries < 10000 && count_threads() > others; tries++)
        usleep(1000);
    ck_assert_int_eq(count_threads(), others);
}

static void *run_relay_with_no_room_for_stacks(void *argument)
{
    pthread_attr_t usual, huge;
    ck_assert_int_eq(pthread_getattr_default_np(&usual), 0);
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, SIZE_MAX / 4);
    ck_assert_int_eq(pthread_setattr_default_np(&huge), 0);
    ck_assert_int_eq(run_relay(), 1);

    pthread_setattr_default_np(&usual);
    parallel_whole_team(2, pass_on, &(struct relay){0});
    pthread_setattr_default_np(&huge);
    ck_assert_int_eq(run_relay(), 2);

    pthread_setattr_default_np(&usual);
    ck_assert_int_eq(run_relay(), TEAM);
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&huge);
    return argument;
}

TEST(the_threads_that_can_be_started_do_all_the_work)
{
    run_on_new_threads(1, run_relay_with_no_room_for_stacks, (void *[]){&row});
}

struct thread_settings {
    int rounding;
    sigset_t blocked;
};

static void read_settings(void *context, struct worker worker)
{
    struct thread_settings *settings = (struct thread_settings *)context + worker.index;
    settings->rounding = fegetround();
    pthread_sigmask(SIG_SETMASK, NULL, &settings->blocked);
}

static void *read_settings_while_rounding_up(void *settings)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    ck_assert_int_eq(fesetround(FE_UPWARD), 0);
    parallel_whole_team(TEAM, read_settings, settings);
    return settings;
}

TEST(workers_round_to_nearest_and_block_signals_while_their_owner_is_left_as_it_was)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGCHLD, SIGALRM, SIGUSR1};
    struct thread_settings settings[TEAM] = {0};
    run_on_new_threads(1, read_settings_while_rounding_up, (void *[]){settings});
    for (int i = 0; i < TEAM; i++) {
        ck_assert_int_eq(settings[i].rounding, i == 0 ? FE_UPWARD : FE_TONEAREST);
        for (size_t j = 0; j < COUNT_OF(signals); j++)
            ck_assert_int_eq(sigismember(&settings[i].blocked, signals[j]), i > 0);
    }
}

/* Large enough for blocks, teams and the task queue. */
static struct scene *load_large_scene(void)
{
    return load("{world: {ticks: 6}, bodies: [{shape: {type: plane}},"
                " {repeat: [{i: 26}, {j: 26}], mass: 1, shape: {type: sphere, radius: 0.51},"
                " position: [i, 0.5, j]}], forces: [{type: mutual_gravity, G: 1, method: tree}]}");
}

static void *step_to_the_end(void *argument)
{
    struct world *world = argument;
    while (world->stop == STOP_RUNNING)
        if (!world_step(world))
            return NULL;
    return run_relay() == TEAM ? world : NULL;
}

TEST(worlds_stepped_at_once_by_several_owners_give_the_hash_of_one_thread)
{
    const struct scene *scene = load_large_scene();
    void *worlds[OWNERS];
    for (int i = 0; i < OWNERS; i++)
        worlds[i] = start_on(scene, machine_detect(TEAM));
    run_on_new_threads(OWNERS, step_to_the_end, worlds);
    uint64_t expected = hash_of(finish(start_on(scene, machine_detect(1))));
    for (int i = 0; i < OWNERS; i++)
        ck_assert_uint_eq(hash_of(worlds[i]), expected);
}

/* Each child takes one more tick, and forks the next; then all of them finish. */
static bool finishes_in_descendants(struct world *world, uint64_t expected, int generations)
{
    if (!world_step(world))
        return false;
    int status = 0;
    if (generations > 0) {
        pid_t child = fork();
        if (child == 0) {
            bool finished = finishes_in_descendants(world, expected, generations - 1);
            world_free(world);
            _exit(!finished);
        }
        if (child < 0 || waitpid(child, &status, 0) != child)
            return false;
    }
    return status == 0 && step_to_the_end(world) && hash_of(world) == expected;
}

TEST(the_child_of_a_fork_goes_on_stepping_a_world_on_threads)
{
    const struct scene *scene = load_large_scene();
    uint64_t expected = hash_of(finish(start_on(scene, machine_detect(1))));
    ck_assert_int_eq(run_relay(), TEAM);
    ck_assert(finishes_in_descendants(start_on(scene, machine_detect(TEAM)), expected, 2));
}

static const struct {
    const char *text;
    int limit;
} limits[] = {{"1", 1},
              {"2", 2},
              {"1,4", 1},
              {" 1 ", 1},
              {"4096", MAX_THREADS},
              {"", MAX_THREADS},
              {"0", MAX_THREADS},
              {"-1", MAX_THREADS},
              {"1x", MAX_THREADS},
              {"99999999999999999999", MAX_THREADS}};

TEST_ROWS(omp_num_threads_lowers_the_default_and_never_raises_it, COUNT_OF(limits))
{
    cpu_set_t allowed;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    int cpus = CPU_COUNT(&allowed);
    setenv("OMP_NUM_THREADS", limits[row].text, true);
    ck_assert_int_eq(cpus_default_threads(), limits[row].limit < cpus ? limits[row].limit : cpus);
    unsetenv("OMP_NUM_THREADS");
    ck_assert_int_eq(cpus_default_threads(), cpus);
}
