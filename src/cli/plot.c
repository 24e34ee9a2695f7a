/* ohaosim plot */
#include "cli/command.h"

#ifdef HAVE_CAIRO

#include "io/plot/canvas.h"

static int plot(const struct arguments *arguments, struct problems *problems)
{
    const char *output = arguments->values[OPTION_OUTPUT];
    if (!output)
        problem_at(problems, NOWHERE, "plot needs -o FILE; see `ohaosim plot --help`");
    else if (canvas_check_path(output, problems))
        problem_at(problems, NOWHERE, "this kind of picture is not supported yet");
    return EXIT_INPUT;
}

#else

static int plot(const struct arguments *arguments, struct problems *problems)
{
    (void)arguments;
    problem_at(problems, NOWHERE,
               "this ohaosim was built without cairo; install cairo and Pango (libcairo2-dev, "
               "libpango1.0-dev) and configure it again, or use `ohaosim export`");
    return EXIT_INPUT;
}

#endif

const struct command plot_command = {
    .name = "plot",
    .summary = "Draw runs or a sweep as a PNG, SVG or PDF picture",
    .operands = "FILE.h5...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .options = TAKES(OUTPUT) | TAKES(X) | TAKES(BY) | TAKES(PATHS) | TAKES(LOG) | TAKES(FRAME) |
               TAKES(FPS),
    .option_help = {[OPTION_OUTPUT] = "The picture: .png, .svg or .pdf (required)"},
    .examples = "  ohaosim plot spring.h5 -o spring.png\n",
    .run = plot,
};
