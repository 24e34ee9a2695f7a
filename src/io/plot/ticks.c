#include "io/plot/ticks.h"

#include "sim/base/text.h"

#define MINUS "−"

double scale_share(const struct axis_scale *scale, double value)
{
    return scale->log ? (log(value) - log(scale->low)) / (log(scale->high) - log(scale->low))
                      : (value - scale->low) / (scale->high - scale->low);
}

struct axis_scale scale_padded(struct axis_scale scale, double share)
{
    if (!(scale.low <= scale.high))
        scale.low = scale.high = scale.log;
    double size = fmax(fabs(scale.low), fabs(scale.high));
    /* Narrower than this, neighbouring ticks could round to one number. */
    bool is_constant = scale.high - scale.low <= fmax(1e-13 * size, 0.1 / SCALE_LIMIT);
    if (scale.log) {
        double decades = log10(scale.high) - log10(scale.low);
        double factor = is_constant ? 2 : pow(10, fmin(share * decades, 10));
        return (struct axis_scale){scale.low / factor, scale.high * factor, true};
    }
    double margin = !is_constant             ? share * (scale.high - scale.low)
                    : size > 1 / SCALE_LIMIT ? size / 10
                                             : 1;
    return (struct axis_scale){scale.low - margin, scale.high + margin};
}

struct axis_scale scale_limited(struct axis_scale scale, struct limits limits)
{
    scale.low = limits.has_low ? limits.low : scale.low;
    scale.high = limits.has_high ? limits.high : scale.high;
    if (scale.high - scale.low > 1e-13 * fabs(scale.low))
        return scale;
    double fixed = limits.has_low ? scale.low : scale.high;
    struct axis_scale around = scale_padded((struct axis_scale){fixed, fixed, scale.log}, 0);
    return limits.has_low ? (struct axis_scale){fixed, around.high, scale.log}
                          : (struct axis_scale){around.low, fixed, scale.log};
}

struct power {
    char text[24];
};

static struct power power_of_ten(int exponent)
{
    static const char *const raised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
    int size = exponent < 0 ? -exponent : exponent;
    struct power power;
    format_into(power.text, sizeof power.text, "10%s%s%s%s", exponent < 0 ? "⁻" : "",
                size > 99 ? raised[size / 100] : "", size > 9 ? raised[size / 10 % 10] : "",
                raised[size % 10]);
    return power;
}

static int exponent_of(double value)
{
    return (int)floor(log10(value) + 1e-12);
}

static double round_step(double least)
{
    double power = pow(10, exponent_of(least)), digits = least / power * (1 - 1e-9);
    return power * (digits <= 1 ? 1 : digits <= 2 ? 2 : digits <= 5 ? 5 : 10);
}

static struct ticks choose_linear(struct axis_scale scale, int parts, bool whole_numbers)
{
    struct ticks ticks = {0};
    double width = scale.high - scale.low, step = round_step(width / parts);
    if (floor(scale.high / step) - ceil(scale.low / step) < 2)
        step = round_step(step / 2.6);
    step = whole_numbers ? fmax(step, 1) : step;
    if (fabs(scale.low) > 1e4 * width) {
        double coarse = pow(10, exponent_of(width) + 1);
        ticks.offset = round((scale.low + width / 2) / coarse) * coarse;
    }
    double low = scale.low - ticks.offset, high = scale.high - ticks.offset;
    int magnitude = exponent_of(fmax(fabs(low), fabs(high)));
    if (magnitude > 4 || magnitude < -2)
        ticks.exponent = 3 * (int)floor(magnitude / 3.0);
    int decimals = ticks.exponent - exponent_of(step);
    long long last = (long long)floor(high / step + 1e-9);
    for (long long i = (long long)ceil(low / step - 1e-9); i <= last && ticks.count < MAX_TICKS;
         i++) {
        struct tick *tick = &ticks.items[ticks.count++];
        tick->value = ticks.offset + (double)i * step;
        format_into(tick->label, sizeof tick->label, "%s%.*f", i < 0 ? MINUS : "",
                    decimals > 0 ? decimals : 0, fabs((double)i * step) / pow(10, ticks.exponent));
    }
    return ticks;
}

static struct ticks choose_logarithmic(struct axis_scale scale, int parts)
{
    static const int digits[] = {1, 2, 5};
    struct ticks ticks = {0};
    double decades = log10(scale.high) - log10(scale.low);
    int stride = (int)round_step(fmax(1, decades / (parts + 2)));
    int first = exponent_of(scale.low), last = exponent_of(scale.high);
    bool plain = first >= -4 && last <= 4;
    for (int exponent = first; exponent <= last; exponent++)
        for (size_t i = 0; exponent % stride == 0 && i < (decades < 2 ? COUNT_OF(digits) : 1);
             i++) {
            struct tick tick = {digits[i] * pow(10, exponent)};
            if (plain)
                format_into(tick.label, sizeof tick.label, "%g", tick.value);
            else if (i == 0)
                format_into(tick.label, sizeof tick.label, "%s", power_of_ten(exponent).text);
            else
                format_into(tick.label, sizeof tick.label, "%d×%s", digits[i],
                            power_of_ten(exponent).text);
            if (fabs(scale_share(&scale, tick.value) - 0.5) <= 0.5 + 1e-9 &&
                ticks.count < MAX_TICKS)
                ticks.items[ticks.count++] = tick;
        }
    return ticks;
}

struct ticks ticks_choose(struct axis_scale scale, int parts, bool whole_numbers)
{
    parts = parts < 2 ? 2 : parts > MAX_TICKS / 2 ? MAX_TICKS / 2 : parts;
    return scale.log && scale.high > 8 * scale.low ? choose_logarithmic(scale, parts)
                                                   : choose_linear(scale, parts, whole_numbers);
}

void ticks_title(const struct ticks *ticks, const char *name, const char *units, char *title,
                 size_t size)
{
    char offset[48] = "";
    if (ticks->offset != 0)
        format_into(offset, sizeof offset, " %s %.14g", ticks->offset > 0 ? MINUS : "+",
                    fabs(ticks->offset));
    bool has_units = units && units[0];
    if (ticks->exponent)
        format_into(title, size, "%s%s (%s%s%s)", name, offset, power_of_ten(ticks->exponent).text,
                    has_units ? " " : "", has_units ? units : "");
    else if (has_units)
        format_into(title, size, "%s%s (%s)", name, offset, units);
    else
        format_into(title, size, "%s%s", name, offset);
}
