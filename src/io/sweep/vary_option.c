#include "io/sweep/vary_option.h"

#include <string.h>

/* The length of the text before the first separator that is in no bracket or quotes. */
static size_t piece_length(const char *text, char separator)
{
    size_t length = 0;
    char quote = 0;
    for (int depth = 0; text[length]; length++) {
        char at = text[length];
        if (quote || at == '"' || at == '\'')
            quote = (char)(!quote ? at : at == quote ? 0 : quote);
        else if (at == separator && depth <= 0)
            break;
        else
            depth += (strchr("([{", at) != NULL) - (strchr(")]}", at) != NULL);
    }
    return length;
}

/* A piece is parsed with what precedes it blanked out, so that its columns are the argument's. */
static struct node *parse_piece(struct inputs *inputs, const struct source *argument,
                                const char *piece, size_t length)
{
    for (; length && *piece == ' '; length--)
        piece++;
    while (length && piece[length - 1] == ' ')
        length--;
    size_t offset = (size_t)(piece - argument->text);
    struct place place = source_place_of(argument, offset);
    if (length == 0) {
        problem_at(inputs->problems, place, "a value is missing here");
        return NULL;
    }
    if (!strchr("[{\"'", *piece))
        return node_scalar(inputs, place, piece, length);
    struct source *blanked = source_of_text(inputs, argument->path, argument->text);
    if (!blanked)
        return NULL;
    memset((char *)blanked->text, ' ', offset);
    blanked->length = offset + length;
    ((char *)blanked->text)[blanked->length] = '\0';
    struct node *node = yaml_parse(inputs, blanked);
    *blanked = *argument;
    return node;
}

static struct node *parse_pieces(struct inputs *inputs, const struct source *argument,
                                 const char *text, char separator)
{
    struct place place = source_place_of(argument, (size_t)(text - argument->text));
    struct list pieces = {0};
    do {
        size_t length = piece_length(text, separator);
        struct node *piece = parse_piece(inputs, argument, text, length);
        if (!piece ||
            (!list_append(&pieces, &inputs->arena, piece) && !problem_of_memory(inputs->problems)))
            return NULL;
        text += length;
    } while (*text++);
    return node_collection(inputs, place, NODE_LIST, (struct node **)pieces.items, pieces.count);
}

static struct node *name_range(struct inputs *inputs, const struct node *pieces)
{
    static const char *const names[] = {"from", "to", "count", "scale"};
    struct node *pairs[2 * COUNT_OF(names)];
    if (pieces->count < 3 || pieces->count > COUNT_OF(names)) {
        problem_at(inputs->problems, pieces->place,
                   "a range is FROM:TO:COUNT or FROM:TO:COUNT:log");
        return NULL;
    }
    for (size_t i = 0; i < pieces->count; i++) {
        pairs[2 * i] = node_scalar(inputs, pieces->items[i]->place, names[i], strlen(names[i]));
        pairs[2 * i + 1] = pieces->items[i];
        if (!pairs[2 * i])
            return NULL;
    }
    return node_collection(inputs, pieces->place, NODE_MAP, pairs, 2 * (size_t)pieces->count);
}

bool variation_parse(struct inputs *inputs, const char *argument, struct node *pair[2])
{
    const struct source *source = source_of_text(inputs, "<command line>", argument);
    if (!source)
        return false;
    size_t length = strcspn(argument, "=");
    struct place place = {source, 1, 1};
    if (length == 0 || !argument[length])
        return problem_at(inputs->problems, place,
                          "expected KEY=VALUES, as in k=1,2,3 or world.dt=0.001:0.1:5:log");
    const char *text = source->text + length + 1;
    bool is_range = text[piece_length(text, ':')];
    struct node *pieces = parse_pieces(inputs, source, text, is_range ? ':' : ',');
    if (!pieces)
        return false;
    bool is_mapping = pieces->count == 1 && pieces->items[0]->kind == NODE_MAP;
    pair[0] = node_scalar(inputs, place, argument, length);
    pair[1] = is_range ? name_range(inputs, pieces) : is_mapping ? pieces->items[0] : pieces;
    return pair[0] && pair[1];
}
