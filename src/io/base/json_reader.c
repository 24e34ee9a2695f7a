/* From cJSON's tree to nodes. cJSON keeps no positions, and rounds long integers, so a scan of the
 * text goes in step with the tree and supplies each token's place and each number's digits. */
#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "io/base/node.h"
#include "io/base/unicode.h"
#include "sim/base/limits.h"

struct scan {
    struct inputs *inputs;
    const char *token, *end; /* of the last token */
    struct place place;
    struct arena scratch;
    struct list stack;
};

static const char lone_backslash[] =
    "a backslash in JSON's strings must be doubled; write a path with \"/\"";

/* cJSON takes a \u that lacks its four digits, as in C:\users, for a NUL, and ends the text there.
 */
static const char *escape_error(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return NULL;
    if (strspn(at + 2, "0123456789ABCDEFabcdef") < 4)
        return lone_backslash;
    return strncmp(at + 2, "0000", 4) == 0 ? "text cannot hold a NUL character" : NULL;
}

/* Steps to the next value or key. The text is known to be valid. */
static bool next_token(struct scan *scan)
{
    const char *at = scan->end;
    while ((unsigned char)*at <= ' ' || strchr(",:]}", *at))
        at++;
    place_advance(&scan->place, scan->token, at);
    scan->token = at;
    if (*at == '"') {
        for (at++; *at != '"'; at += *at == '\\' ? 2 : 1)
            if (escape_error(at))
                return problem_at(scan->inputs->problems, scan->place, "%s", escape_error(at));
        at++;
    } else {
        at += *at == '{' || *at == '[' ? 1 : strspn(at, "+-.0123456789Eaeflnrstu");
    }
    scan->end = at;
    return true;
}

static struct node *string_node(struct scan *scan, const char *string)
{
    struct node *node = node_scalar(scan->inputs, scan->place, string, strlen(string));
    if (node)
        node->quoted = true;
    return node;
}

static bool push(struct scan *scan, struct node *node)
{
    return node && (list_append(&scan->stack, &scan->scratch, node) ||
                    problem_of_memory(scan->inputs->problems));
}

static struct node *convert(struct scan *scan, const cJSON *item, unsigned depth)
{
    if (!next_token(scan))
        return NULL;
    struct place place = scan->place;
    if (depth > LIMIT_NESTING) {
        problem_at(scan->inputs->problems, place, "a scene may nest only %d deep", LIMIT_NESTING);
        return NULL;
    }
    if (cJSON_IsString(item))
        return string_node(scan, item->valuestring);
    if (!cJSON_IsArray(item) && !cJSON_IsObject(item)) {
        struct node *node =
            node_scalar(scan->inputs, place, scan->token, (size_t)(scan->end - scan->token));
        if (node && cJSON_IsNull(item))
            node->kind = NODE_EMPTY;
        return node;
    }
    size_t first = scan->stack.count;
    for (const cJSON *child = item->child; child; child = child->next) {
        if (cJSON_IsObject(item) &&
            !(next_token(scan) && push(scan, string_node(scan, child->string))))
            return NULL;
        if (!push(scan, convert(scan, child, depth + 1)))
            return NULL;
    }
    size_t count = scan->stack.count - first;
    scan->stack.count = first;
    struct node *node =
        node_collection(scan->inputs, place, cJSON_IsObject(item) ? NODE_MAP : NODE_LIST,
                        count ? (struct node **)scan->stack.items + first : NULL, count);
    if (node)
        node_find_doubtful_comma(node);
    return node;
}

/* What other languages allow here, outside a string; or NULL. `before` is the byte before it. */
static const char *foreign_spelling(const char *at, char before)
{
    static const char *const words[][2] = {
        {"/", "JSON has no comments; use \"description\", or write the scene in YAML"},
        {"#", "JSON has no comments; use \"description\", or write the scene in YAML"},
        {"'", "JSON's strings take double quotes"},
        {"```", "remove the Markdown fence around the scene"},
        {"NaN", "a number must be finite, and JSON has no NaN"},
        {"Infinity", "a number must be finite, and JSON has no Infinity"},
        {"-Infinity", "a number must be finite, and JSON has no Infinity"},
        {"True", "JSON spells this true"},
        {"False", "JSON spells this false"},
        {"None", "JSON spells this null"},
    };
    if (*at == '/' && isdigit((unsigned char)before) && at[1] != '/' && at[1] != '*')
        return "in JSON, an expression needs quotes, as in \"1/240\"";
    if (*at == '.' && !isdigit((unsigned char)before) && before != '-')
        return "JSON needs a digit before the point, as in 0.5";
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strncmp(at, words[i][0], strlen(words[i][0])) == 0)
            return words[i][1];
    return NULL;
}

/* Whether cJSON stopped, or was about to stop, at a comma between digits. */
static bool is_decimal_comma(const char *at, char before, const char *stop)
{
    return *at == ',' && isdigit((unsigned char)before) && isdigit((unsigned char)at[1]) &&
           stop <= at + 2;
}

/* Looks for the usual mistakes up to where cJSON gave up, which may be one byte late. */
static void report_syntax(struct inputs *inputs, const struct source *source, const char *stop)
{
    const char *message =
        *stop ? "this is not valid JSON; check the commas, quotes and brackets before it"
              : "the JSON ends too soon";
    const char *comma = NULL;
    bool in_string = false;
    int depth = 0;
    char before = ' ';
    for (const char *at = source->text; *at && at <= stop; before = *at++) {
        if (in_string && *at == '\\' && at[1] &&
            (!strchr("\"\\/bfnrtu", at[1]) || escape_error(at) == lone_backslash)) {
            message = lone_backslash;
            stop = at;
            break;
        }
        if (in_string) {
            in_string = *at != '"';
            at += *at == '\\' && at[1];
            continue;
        }
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        const char *mistake = foreign_spelling(at, before);
        if (is_decimal_comma(at, before, stop) && *stop)
            mistake = "a decimal mark is a point, as in 1.5";
        else if (comma && (*at == ']' || *at == '}'))
            mistake = "JSON allows no trailing comma";
        else if (depth > LIMIT_NESTING)
            mistake = "the scene nests too deep here";
        if (mistake) {
            message = mistake;
            stop = *at == ']' || *at == '}' ? comma : at;
            break;
        }
        in_string = *at == '"';
        if ((unsigned char)*at > ' ')
            comma = *at == ',' ? at : NULL;
    }
    problem_at(inputs->problems, source_place_of(source, (size_t)(stop - source->text)), "%s%s",
               message, lookalike_hint(stop - (stop > source->text), strnlen(stop, 4)));
}

/* cJSON also stores the place of an error in a global. Only cJSON_GetErrorPtr reads that, so
 * threads can parse at once as long as the place is taken from `stop`. */
static cJSON *parse_whole(const struct source *source, const char **stop)
{
    return cJSON_ParseWithLengthOpts(source->text, source->length + 1, stop, true);
}

bool json_is_valid(const struct source *source)
{
    errno = 0;
    cJSON *tree = parse_whole(source, NULL);
    bool valid = tree || errno == ENOMEM; /* which json_parse then reports */
    cJSON_Delete(tree);
    return valid;
}

struct node *json_parse(struct inputs *inputs, const struct source *source)
{
    const char *stop = source->text;
    errno = 0;
    cJSON *tree = parse_whole(source, &stop);
    if (!tree) {
        if (errno == ENOMEM)
            problem_of_memory(inputs->problems);
        else
            report_syntax(inputs, source, stop);
        return NULL;
    }
    struct scan scan = {
        .inputs = inputs, .token = source->text, .end = source->text, .place = {source, 1, 1}};
    struct node *root = convert(&scan, tree, 1);
    arena_free(&scan.scratch);
    cJSON_Delete(tree);
    return root;
}
