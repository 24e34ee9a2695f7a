#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/base/terminal.h"
#include "cli/commands.h"

static const struct command *const commands[] = {
    &run_command,    &check_command, &audit_command,    &test_command,  &diff_command,
    &sweep_command,  &merge_command, &converge_command, &fit_command,   &info_command,
    &export_command, &plot_command,  &explain_command,  &schema_command};

static void print_usage(FILE *stream)
{
    print_styled(
        stream, STYLE_PLAIN,
        "Usage: ohaosim COMMAND [ARGUMENT]...\n\n"
        "A deterministic physics simulator that books the work and impulse of every force.\n\n"
        "Commands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_styled(stream, STYLE_PLAIN, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    print_styled(stream, STYLE_PLAIN,
                 "\n`ohaosim COMMAND --help` gives options and examples, and `ohaosim --version` "
                 "the version.\n");
}

static const struct command *find_command(const char *name, struct problems *problems)
{
    struct nearest nearest = nearest_to(name);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        nearest_offer(&nearest, commands[i]->name);
    }
    problem_at(problems, NOWHERE, "unknown command \"%s\"%s", name,
               nearest.best ? nearest_hint(&nearest) : "; see `ohaosim --help`");
    return NULL;
}

static int parse_and_run(const struct command *command, char **words, struct problems *problems)
{
    struct arguments arguments;
    int status = EXIT_DONE;
    if (arguments_parse(&arguments, command, words, problems)) {
        if (arguments.values[OPTION_HELP])
            command_print_help(command);
        else
            status = command->run(&arguments, problems);
    }
    if (problems->count && arguments.values[OPTION_JSON]) {
        struct json json = {0};
        json_open(&json, NULL, '{');
        report_problems(&json, "errors", problems);
        json_close(&json, '}');
        print_json(&json, problems);
    }
    arena_free(&arguments.arena);
    return status;
}

static int run_command_line(char **words, struct problems *problems)
{
    bool help = words[0] && choice_find((const char *const[]){"--help", "-h", "help", NULL},
                                        words[0]) != ABSENT_CHOICE;
    if (!words[help]) {
        print_usage(help ? stdout : stderr);
        return help ? EXIT_DONE : EXIT_INPUT;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_DONE;
    }
    const struct command *command = find_command(words[help], problems);
    if (command && help)
        command_print_help(command);
    return command && !help ? parse_and_run(command, words + 1, problems) : EXIT_DONE;
}

/* If a standard stream is closed, the next file to be opened would get its descriptor and receive
 * its text. /dev/null takes the descriptor, opened in the opposite direction so that I/O still
 * fails. */
static void reserve_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 &&
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
}

int main(int count, char **words)
{
    /* A closed pipe and a file-size limit are failed writes, not reasons to die. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    reserve_standard_streams();
    /* It can make HDF5 lock a .part file that we have locked, and on NFS the locks conflict. */
    unsetenv("HDF5_USE_FILE_LOCKING");

    struct problems problems = {0};
    int status = run_command_line(words + (count > 0), &problems);
    int error = flush_output();
    if (error)
        problem_of_system(&problems, "cannot write to standard output: %s", strerror(error));
    print_problems(&problems);
    if (problems.count)
        return problems.of_system ? EXIT_SYSTEM : EXIT_INPUT;
    return status;
}
