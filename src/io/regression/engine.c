#include "io/regression/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

bool engine_files_create(struct engine_files *files, struct problems *problems)
{
    const char *given = getenv("TMPDIR"), *parent = given && given[0] ? given : "/tmp";
    char path[PATH_MAX]; /* absolute, since an adapter may change its folder */
    if (realpath(parent, path)) {
        format_into(files->folder, sizeof files->folder, "%s/ohaosim-XXXXXX", path);
        if (mkdtemp(files->folder)) {
            format_into(files->scene, PATH_MAX, "%s/scene.json", files->folder);
            format_into(files->recording, PATH_MAX, "%s/out.csv", files->folder);
            format_into(files->log, PATH_MAX, "%s/stderr", files->folder);
            return true;
        }
    }
    return problem_of_system(problems, "cannot make a temporary folder in \"%s\": %s", parent,
                             strerror(errno));
}

/* What cannot be removed does not keep the rest. */
static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    (void)remove(path);
    return 0;
}

void engine_files_remove(const struct engine_files *files)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(files->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Its standard output would spoil a report on ours. */
static int redirect_streams(posix_spawn_file_actions_t *actions, const char *log)
{
    int error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    return error ? error
                 : posix_spawn_file_actions_addopen(actions, STDERR_FILENO, log,
                                                    O_WRONLY | O_CREAT | O_APPEND, 0600);
}

/* It leads a process group of its own, and does not inherit the signals that we ignore or block. */
static void isolate(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setpgroup(attributes, 0);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETSIGMASK);
}

/* Returns 0, or an errno. */
static int spawn(pid_t *child, const struct engine *engine, const struct engine_files *files)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error = posix_spawnattr_init(&attributes);
    if (error)
        return error;
    isolate(&attributes);
    error = posix_spawn_file_actions_init(&actions);
    if (!error) {
        char *words[] = {(char *)engine->program, (char *)files->scene, (char *)files->recording,
                         NULL};
        error = redirect_streams(&actions, files->log);
        if (!error)
            error = posix_spawnp(child, engine->program, &actions, &attributes, words, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    posix_spawnattr_destroy(&attributes);
    return error;
}

static double seconds_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* False if it is still running. It is left unreaped, so that no other group can get its id. */
static bool await_exit(pid_t child, const struct engine *engine)
{
    enum { LONGEST_PAUSE = 16000000 }; /* ns */
    double deadline = seconds_now() + engine->time_limit;
    for (long pause = LONGEST_PAUSE / 32;; pause += pause < LONGEST_PAUSE ? pause : 0) {
        siginfo_t ended = {0};
        if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid)
            return true;
        if (engine->interrupted() || seconds_now() > deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
}

/* The last line of its standard error that is not blank, where a traceback too gives the cause. */
static void read_last_line(const char *path, char line[ENGINE_REASON_SIZE])
{
    char tail[4096];
    struct stat status;
    line[0] = '\0';
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    ssize_t end = 0;
    if (fstat(file, &status) == 0)
        end = pread(file, tail, sizeof tail,
                    status.st_size > (off_t)sizeof tail ? status.st_size - (off_t)sizeof tail : 0);
    close(file);
    while (end > 0 && (unsigned char)tail[end - 1] <= ' ')
        end--;
    ssize_t start = end;
    while (start > 0 && tail[start - 1] != '\n' && tail[start - 1] != '\r')
        start--;
    if (end > 0)
        format_into(line, ENGINE_REASON_SIZE, "%.*s", (int)(end - start), tail + start);
}

static bool refuse_program(const char *program, int error, struct problems *problems)
{
    const char *hint = "";
    if (error == ENOEXEC)
        hint = "; a script needs a first line such as #!/usr/bin/env python3";
    else if (error == EACCES)
        hint = "; is it marked as executable?";
    else if (error == ENOENT && access(program, F_OK) == 0)
        hint = strchr(program, '/') ? "; the interpreter in its first line is missing"
                                    : "; write ./ before a program in this folder";
    else if (error == ENOENT && strchr(program, ' '))
        hint = "; it is run with no shell, so put a command with arguments in a script";
    return problem_at(problems, NOWHERE, "cannot run the engine \"%s\": %s%s", program,
                      strerror(error), hint);
}

bool engine_run(const struct engine *engine, const struct engine_files *files,
                char skipped[ENGINE_REASON_SIZE], struct problems *problems)
{
    pid_t child = 0;
    int error = spawn(&child, engine, files), status = 0;
    if (error)
        return refuse_program(engine->program, error, problems);
    bool exited = await_exit(child, engine);
    kill(-child, SIGKILL);
    kill(child, SIGKILL); /* it may have left its group */
    if (waitpid(child, &status, 0) < 0)
        return problem_of_system(problems, "cannot wait for the engine: %s", strerror(errno));

    char said[ENGINE_REASON_SIZE], fate[128];
    struct stat output;
    read_last_line(files->log, said);
    if (!exited) {
        format_into(fate, sizeof fate, "was ended at the time limit of %g s, which --timeout sets",
                    engine->time_limit);
    } else if (WIFSIGNALED(status)) {
        format_into(fate, sizeof fate, "was killed by signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    } else if (WEXITSTATUS(status) == ENGINE_CANNOT_EXPRESS) {
        format_into(skipped, ENGINE_REASON_SIZE, "%s",
                    said[0] ? said : "the engine cannot express this scene");
        return false;
    } else if (WEXITSTATUS(status) != 0) {
        format_into(fate, sizeof fate, "failed with exit status %d", WEXITSTATUS(status));
    } else if (stat(files->recording, &output) != 0 || !S_ISREG(output.st_mode) ||
               !output.st_size) {
        format_into(fate, sizeof fate, "wrote nothing to the file that its second argument names");
    } else {
        return true;
    }
    return problem_at(problems, NOWHERE, "the engine %s%s%s", fate, said[0] ? "; it said: " : "",
                      said);
}
