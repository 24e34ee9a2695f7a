#include "cli/base/progress.h"

#include <time.h>
#include <unistd.h>

#include "cli/base/terminal.h"

enum { BAR_WIDTH = 40, LINE_WIDTH = 70 };

static const double redraw_seconds = 0.1;

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct progress progress_begin(bool quiet)
{
    double now = clock_seconds();
    return (struct progress){
        .wanted = !quiet && isatty(STDERR_FILENO), .start = now, .next = now + redraw_seconds};
}

void progress_update(struct progress *progress, double fraction, double now)
{
    if (!progress->wanted || now < progress->next || !(fraction > 0))
        return;
    progress->next = now + redraw_seconds;
    progress->drawn = true;
    char bar[BAR_WIDTH + 1] = "", line[LINE_WIDTH + 1];
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i + 1 <= fraction * BAR_WIDTH ? '#' : '.';
    double left = (now - progress->start) * (1 - fraction) / fraction;
    double unit = left > 7200 ? 3600 : left > 120 ? 60 : 1;
    format_into(line, sizeof line, "[%s] %3.0f%%  %.0f %s left", bar, 100 * fraction, left / unit,
                unit == 1    ? "s"
                : unit == 60 ? "min"
                             : "h");
    print_styled(stderr, STYLE_PLAIN, "\r%-*s", LINE_WIDTH, line);
}

void progress_end(struct progress *progress)
{
    if (progress->drawn)
        print_styled(stderr, STYLE_PLAIN, "\r%*s\r", LINE_WIDTH, "");
    progress->drawn = false;
}
