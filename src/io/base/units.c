#include "io/base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "sim/math/scalar.h"

enum { MAX_UNIT_LENGTH = 48 };

static const struct {
    const char *symbol;
    const char *words; /* each ends in a space; in any case, and also with a plural s */
    struct unit unit;
    int max_prefix; /* a power of ten; 0 if it takes none. Mm and Ms are usually typos */
} known_units[] = {
    {"m", "metre meter ", {{1}, 0, 1}, 3},
    {"mm", "millimetre millimeter ", {{1}, -3, 1}},
    {"cm", "centimetre centimeter ", {{1}, -2, 1}},
    {"km", "kilometre kilometer ", {{1}, 3, 1}},
    {"in", "inch inches ", {{1}, -4, 254}},
    {"ft", "foot feet ", {{1}, -4, 3048}},
    {"au", "au ", {{1}, 0, 149597870700}},
    {"L", "litre liter ", {{3}, -3, 1}, 3},
    {"g", "gram ", {{0, 1}, -3, 1}, 3},
    {"kg", "kg kilogram ", {{0, 1}, 0, 1}},
    {"t", "tonne ", {{0, 1}, 3, 1}},
    {"lb", "lb ", {{0, 1}, -8, 45359237}},
    {"s", "sec second ", {{0, 0, 1}, 0, 1}, 3},
    {"ms", "msec millisecond ", {{0, 0, 1}, -3, 1}},
    {"min", "minute ", {{0, 0, 1}, 0, 60}},
    {"h", "hr hour ", {{0, 0, 1}, 0, 3600}},
    {"d", "day ", {{0, 0, 1}, 0, 86400}},
    {"Hz", "", {{0, 0, -1}, 0, 1}, 9},
    {"mph", "", {{1, 0, -1}, -5, 44704}},
    {"rad", "rad radian ", {{0, 0, 0, 1}, 0, 1}, 3},
    {"°", "deg degree ", {{0, 0, 0, 1}, 0, PI / 180}},
    {"rev", "", {{0, 0, 0, 1}, 0, 2 * PI}},
    {"rpm", "rpm ", {{0, 0, -1, 1}, 0, PI / 30}},
    {"N", "newton ", {{1, 1, -2}, 0, 1}, 9},
    {"Ns", "", {{1, 1, -1}, 0, 1}, 9},
    {"Nm", "", {{2, 1, -2}, 0, 1}, 9},
    {"J", "joule ", {{2, 1, -2}, 0, 1}, 9},
    {"W", "watt ", {{2, 1, -3}, 0, 1}, 9},
    {"Pa", "pascal ", {{-1, 1, -2}, 0, 1}, 9},
    {"bar", "", {{-1, 1, -2}, 5, 1}, 9},
    {"%", "percent ", {{0}, -2, 1}},
    {"1", "", {{0}, 0, 1}},
};

/* Micro has two code points: the sign, and the Greek letter. */
static const struct {
    const char *symbol;
    int decade;
} prefixes[] = {{"", 0},   {"n", -9}, {"u", -6}, {"\u00b5", -6}, {"\u03bc", -6}, {"m", -3},
                {"c", -2}, {"d", -1}, {"k", 3},  {"M", 6},       {"G", 9}};

/* The length of the bracket that the text starts with, or 0. The full-width ones are those of
 * Chinese and Japanese keyboards. */
static size_t bracket_length(const char *at, bool closing)
{
    const char *wide = closing ? "）" : "（";
    if (*at && strchr(closing ? ")]" : "([", *at))
        return 1;
    return strncmp(at, wide, strlen(wide)) == 0 ? strlen(wide) : 0;
}

/* The unit is in the last pair of brackets, as in pos[0] (m). */
struct heading heading_split(const char *text)
{
    const char *open = NULL;
    size_t depth = 0;
    for (const char *at = text; *at; at++) {
        if (bracket_length(at, false) && depth++ == 0)
            open = at;
        size_t closing = depth ? bracket_length(at, true) : 0;
        if (!closing || --depth > 0 || at[closing] || open == text)
            continue;
        const char *unit = open + bracket_length(open, false);
        while (open > text + 1 && open[-1] == ' ')
            open--;
        return (struct heading){text, unit, (size_t)(open - text), (size_t)(at - unit)};
    }
    return (struct heading){text, NULL, strlen(text)};
}

static bool is_among_words(const char *words, const char *text, size_t length)
{
    for (size_t own = 0; *words; words += own + 1) {
        own = strcspn(words, " ");
        if ((length == own || (length == own + 1 && text[own] == 's')) &&
            strncasecmp(words, text, own) == 0)
            return true;
    }
    return false;
}

static bool find_unit(const char *text, size_t length, struct unit *unit)
{
    for (size_t p = 0; p < COUNT_OF(prefixes); p++) {
        size_t skip = strlen(prefixes[p].symbol);
        if (skip >= length || strncmp(text, prefixes[p].symbol, skip) != 0)
            continue;
        for (size_t i = 0; i < COUNT_OF(known_units); i++) {
            bool found = span_is(text + skip, length - skip, known_units[i].symbol);
            if (skip ? found && known_units[i].max_prefix > 0 &&
                           prefixes[p].decade <= known_units[i].max_prefix
                     : found || is_among_words(known_units[i].words, text, length)) {
                *unit = known_units[i].unit;
                unit->decade += prefixes[p].decade;
                return true;
            }
        }
    }
    return false;
}

static void multiply(struct unit *product, struct unit unit, int power)
{
    product->dimension.length += power * unit.dimension.length;
    product->dimension.mass += power * unit.dimension.mass;
    product->dimension.time += power * unit.dimension.time;
    product->dimension.angle += power * unit.dimension.angle;
    product->decade += power * unit.decade;
    for (int i = 0; i < abs(power); i++)
        product->factor = power > 0 ? product->factor * unit.factor : product->factor / unit.factor;
}

/* As in m^2, m2 and s-1. */
static int read_power(const char **at)
{
    const char *sign = *at + (**at == '^'), *digit = sign + (*sign == '-');
    if (*digit < '1' || *digit > '4' || isdigit((unsigned char)digit[1]))
        return 1;
    *at = digit + 1;
    return (*sign == '-' ? -1 : 1) * (*digit - '0');
}

/* Up to a closing bracket, or the end. Two spellings are ambiguous, and so unknown: kg/m s, and
 * ms^-1, which is seldom meant as "per millisecond". */
static bool read_product(const char **at, struct unit *product)
{
    *product = UNIT_ONE;
    for (bool divides = false;;) {
        struct unit unit;
        const char *start = *at + strspn(*at, " ");
        *at = start + (*start == '(' || *start == '1' ? 1 : strcspn(start, " *./^-()0123456789"));
        if (*start == '(' ? !read_product(at, &unit) || *(*at)++ != ')'
                          : !find_unit(start, (size_t)(*at - start), &unit))
            return false;
        bool is_millisecond = span_is(start, (size_t)(*at - start), "ms");
        int power = *start == '1' ? 1 : read_power(at);
        if ((is_millisecond && power < 0) || !strchr(" *./)", **at))
            return false;
        multiply(product, unit, divides ? -power : power);
        *at += strspn(*at, " ");
        if (**at == '\0' || **at == ')')
            return true;
        if (divides && **at != '/')
            return false;
        divides = **at == '/';
        *at += strchr("*./", **at) != NULL;
    }
}

/* Typeset powers and dots become their ASCII spellings, which are never longer. */
static void spell_plainly(char *plain, const char *text, size_t length)
{
    static const char *const spellings[][2] = {{"¹", "1"}, {"²", "2"}, {"³", "3"}, {"⁻", "-"},
                                               {"·", "*"}, {"⋅", "*"}, {"**", "^"}};
    for (const char *end = text + length; text < end;) {
        size_t i = 0;
        while (i < COUNT_OF(spellings) &&
               strncmp(text, spellings[i][0], strlen(spellings[i][0])) != 0)
            i++;
        *plain++ = *(i < COUNT_OF(spellings) ? spellings[i][1] : text);
        text += i < COUNT_OF(spellings) ? strlen(spellings[i][0]) : 1;
    }
    *plain = '\0';
}

bool unit_parse(const char *text, size_t length, struct unit *unit)
{
    char plain[MAX_UNIT_LENGTH + 1];
    *unit = UNIT_ONE;
    if (length > MAX_UNIT_LENGTH)
        return false;
    if (length == 0 || span_is(text, length, "-"))
        return true;
    spell_plainly(plain, text, length);
    const char *at = plain;
    struct unit product;
    if (!read_product(&at, &product) || *at || !isnormal(product.factor) ||
        abs(product.decade) > DBL_MAX_10_EXP)
        return false;
    *unit = product;
    return true;
}

static bool dimensions_equal(struct dimension a, struct dimension b)
{
    return a.length == b.length && a.mass == b.mass && a.time == b.time && a.angle == b.angle;
}

bool unit_parse_as(const char *text, size_t length, struct dimension dimension, struct unit *unit)
{
    char lower[MAX_UNIT_LENGTH + 1] = "";
    bool in_capitals = length <= MAX_UNIT_LENGTH;
    for (size_t i = 0; in_capitals && i < length; i++) {
        in_capitals = !islower((unsigned char)text[i]);
        lower[i] = (char)tolower((unsigned char)text[i]);
    }
    return unit_parse(in_capitals ? lower : text, length, unit) &&
           dimensions_equal(unit->dimension, dimension);
}

/* The decade goes into the exponent of the shortest decimal, where it costs no rounding. */
double unit_read_number(struct unit unit, const char *text, char **end)
{
    double number = strtod(text, end);
    if (unit.decade == 0 || !isfinite(number))
        return number * unit.factor;
    char digits[48];
    format_into(digits, sizeof digits, "%.*e", DBL_DIG - 1, number);
    if (strtod(digits, NULL) != number)
        format_into(digits, sizeof digits, "%.*e", DBL_DECIMAL_DIG - 1, number);
    char *exponent = strchr(digits, 'e') + 1;
    format_into(exponent, sizeof digits - (size_t)(exponent - digits), "%ld",
                strtol(exponent, NULL, 10) + unit.decade);
    return strtod(digits, NULL) * unit.factor;
}
