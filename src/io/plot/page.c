/* The text above a panel takes two passes: one measures it, and one draws it. */
#include <string.h>

#include "io/plot/colour_bar.h"
#include "io/plot/drawing.h"

#define MARGIN 14.0
#define LINE_HEIGHT 13.5
#define MAX_LINE_LENGTH 660.0
#define LEFT_OF_PANEL 62.0
#define RIGHT_OF_PANEL 12.0
#define BELOW_PANEL 42.0
#define MIN_PANEL 40.0  /* each way */
#define MIN_PITCH 190.0 /* of columns */

struct page {
    const struct chart *chart;
    struct canvas *canvas;
    struct arena scratch;
    bool draws;
    double width, panel_height;
    size_t columns;
    double narrowest; /* of the panels */
};

/* A flow layout: items go from left to right, and wrap. */
struct flow {
    double left, right;
    struct point next;
};

static struct flow flow_at(double left, double top, double width)
{
    return (struct flow){left, left + width, {left, top + LINE_HEIGHT / 2}};
}

static struct point flow_place(struct flow *flow, double width, double gap)
{
    if (flow->next.x > flow->left && flow->next.x + width > flow->right)
        flow->next = (struct point){flow->left, flow->next.y + LINE_HEIGHT};
    struct point at = flow->next;
    flow->next.x += width + gap;
    return at;
}

static double flow_bottom(const struct flow *flow)
{
    return flow->next.y + (flow->next.x > flow->left ? LINE_HEIGHT : -LINE_HEIGHT) / 2;
}

static void set_words(struct page *page, struct flow *flow, const char *text, bool bold,
                      struct colour colour)
{
    struct lettering lettering = {BODY_TEXT, .bold = bold, .room = flow->right - flow->left};
    canvas_set_colour(page->canvas, colour);
    for (size_t length = 0; *text; text += length + (text[length] == ' ')) {
        char word[512];
        length = strcspn(text, " ");
        format_into(word, sizeof word, "%.*s", (int)length, text);
        struct point at = flow_place(flow, canvas_text_width(page->canvas, word, lettering), 3.3);
        if (page->draws)
            canvas_text(page->canvas, at.x, at.y, word, lettering);
    }
}

/* Each of these returns the height at which it ended. */
static double set_legend(struct page *page, const struct list *legend, struct flow flow)
{
    const double sample = 17, indent = sample + 4;
    struct lettering lettering = {SMALL_TEXT, .room = flow.right - flow.left - indent};
    for (size_t i = 0; i < legend->count; i++) {
        const struct legend_entry *entry = legend->items[i];
        double width = indent + canvas_text_width(page->canvas, entry->label, lettering);
        struct point at = flow_place(&flow, width, 9);
        if (!page->draws)
            continue;
        pen_draw_sample(page->canvas, entry->pen, at, sample);
        canvas_set_colour(page->canvas, COLOUR_INK);
        canvas_text(page->canvas, at.x + indent, at.y, entry->label, lettering);
    }
    return flow_bottom(&flow);
}

/* In whole lines, so that the words of a right-to-left script keep their order. */
static double set_title(struct page *page)
{
    double room = page->width - 2 * MARGIN, y = page->width < 400 ? 4 : MARGIN - 2;
    struct lettering lettering = {page->width < 400 ? 10.5 : 12.5, .bold = true};
    const char *text = page->chart->title;
    if (!text[0])
        return 0;
    while (*text) {
        char line[1024];
        size_t length = strcspn(text, " \n");
        while (text[length] == ' ') {
            size_t longer = length + 1 + strcspn(text + length + 1, " \n");
            format_into(line, sizeof line, "%.*s", (int)longer, text);
            if (canvas_text_width(page->canvas, line, lettering) > room)
                break;
            length = longer;
        }
        format_into(line, sizeof line, "%.*s", (int)length, text);
        if (page->draws)
            canvas_text(page->canvas, MARGIN, y + 8, line,
                        (struct lettering){lettering.size, .bold = true, .room = room});
        y += 1.25 * lettering.size;
        text += length + (text[length] != '\0');
    }
    return y + (page->width < 400 ? 0 : 6);
}

static double set_heading(struct page *page)
{
    const struct chart *chart = page->chart;
    double width = page->width - 2 * MARGIN, y = fmax(set_title(page), 2);
    y = set_legend(page, &chart->legend, flow_at(MARGIN, y, width));
    for (size_t i = 0; i < chart->remarks.count; i++) {
        const struct remark *remark = chart->remarks.items[i];
        double indent = remark->number ? 2 * BADGE_RADIUS + 5 : 0;
        struct flow flow = flow_at(MARGIN + indent, y + 2, fmin(width - indent, MAX_LINE_LENGTH));
        if (page->draws && remark->number)
            badge_draw(page->canvas, remark, MARGIN + BADGE_RADIUS, flow.next.y);
        set_words(page, &flow, remark->heading, true, remark->colour);
        set_words(page, &flow, remark->text, false,
                  remark->heading[0] ? COLOUR_INK : remark->colour);
        y = flow_bottom(&flow);
    }
    return y + (page->width < 400 ? 3 : 8);
}

static double set_panel_heading(struct page *page, const struct panel *panel, struct box box)
{
    struct flow flow = flow_at(box.left, box.top, box.width + RIGHT_OF_PANEL);
    if (panel->title)
        set_words(page, &flow, panel->title, true, COLOUR_INK);
    for (size_t i = 0; i < panel->marks.count; i++) {
        const struct mark *mark = panel->marks.items[i];
        if (mark->alarm) {
            flow.next.x += 4;
            set_words(page, &flow, mark->alarm, true, mark->remark->colour);
            break;
        }
    }
    double y = set_legend(page, &panel->legend,
                          flow_at(box.left, flow_bottom(&flow), box.width + RIGHT_OF_PANEL));
    return y + (panel->marks.count ? 2 * BADGE_RADIUS + 5 : 4);
}

static double set_row(struct page *page, size_t first, double top)
{
    const struct chart *chart = page->chart;
    double pitch = (page->width - MARGIN) / (double)page->columns, below_headings = top;
    struct box boxes[MAX_PANELS];
    size_t count = 0;
    for (; count < page->columns && first + count < chart->panel_count; count++) {
        const struct panel *panel = &chart->panels[first + count];
        double right = RIGHT_OF_PANEL + (panel->shade.name ? COLOUR_BAR_ROOM : 0);
        boxes[count] = (struct box){MARGIN / 2 + pitch * (double)count + LEFT_OF_PANEL, top,
                                    pitch - LEFT_OF_PANEL - right, page->panel_height};
        page->narrowest = fmin(page->narrowest, boxes[count].width);
        below_headings = fmax(below_headings, set_panel_heading(page, panel, boxes[count]));
    }
    for (size_t i = 0; page->draws && i < count; i++) {
        boxes[i].top = below_headings;
        panel_draw(page->canvas, &chart->panels[first + i], boxes[i], &page->scratch);
    }
    return below_headings + page->panel_height + BELOW_PANEL;
}

static double set_page(struct page *page)
{
    double y = set_heading(page);
    for (size_t i = 0; i < page->chart->panel_count; i += page->columns)
        y = set_row(page, i, y);
    return ceil(y);
}

/* The panels share the height that the text leaves. False if that is too little. */
static bool fit_panels(struct page *page, struct problems *problems)
{
    const struct chart *chart = page->chart;
    page->columns = (size_t)fmax(fmin((double)chart->columns, page->width / MIN_PITCH), 1);
    page->panel_height = 0;
    double rows = ceil((double)chart->panel_count / (double)page->columns), text = set_page(page);
    page->panel_height = (chart->height - text) / rows;
    if (page->panel_height >= MIN_PANEL && page->narrowest >= MIN_PANEL)
        return true;
    double width = page->width + fmax(MIN_PANEL - page->narrowest, 0) * (double)page->columns;
    return problem_at(
        problems, NOWHERE,
        "--size is too small for %zu panel%s and the text: that takes %.1f by %.1f inches",
        chart->panel_count, chart->panel_count == 1 ? "" : "s", ceil(width / 7.2) / 10,
        ceil(fmax(text + rows * MIN_PANEL, chart->height) / 7.2) / 10);
}

/* Those that are numbers, but that a logarithmic axis has no place for. */
static size_t count_not_positive(const struct panel *panel)
{
    size_t count = 0;
    for (size_t i = 0; i < panel->series.count; i++) {
        const struct series *series = panel->series.items[i];
        enum stroke stroke = series->pen.stroke;
        for (size_t j = 0; stroke != STROKE_CELLS && stroke != STROKE_AREA && j < series->count;
             j++)
            count += (panel->x.log && series->x[j] <= 0) || (panel->y.log && series->y[j] <= 0);
    }
    return count;
}

bool chart_write(struct chart *chart, const char *path, struct problems *problems)
{
    static const double widths[] = {560, 760, 880};
    size_t left_out = 0;
    for (size_t i = 0; i < chart->panel_count; i++)
        left_out += count_not_positive(&chart->panels[i]);
    if (left_out)
        chart_remark(chart,
                     chart_text(chart, "The logarithmic scale leaves out %zu %s at or below zero.",
                                left_out, left_out == 1 ? "point" : "points"));
    if (chart->arena.failed)
        return problem_of_memory(problems);

    struct canvas canvas;
    struct page page = {chart,
                        &canvas,
                        .width = chart->width > 0 ? chart->width : widths[chart->columns - 1],
                        .columns = chart->columns,
                        .narrowest = INFINITY,
                        .panel_height = chart->panel_count == 1 ? 300
                                        : chart->columns == 2   ? 200
                                                                : 160};
    if (!canvas_open(&canvas, path, 1, 1, problems))
        return false;
    bool fits = chart->height == 0 || fit_panels(&page, problems);
    double height = chart->height > 0 ? chart->height : set_page(&page);
    canvas_discard(&canvas);
    if (!fits || !canvas_open(&canvas, path, page.width, height, problems))
        return false;
    page.draws = true;
    set_page(&page);
    if (page.scratch.failed)
        problem_of_memory(problems);
    arena_free(&page.scratch);
    return canvas_close(&canvas, problems);
}
