/* Reading names, in which {EXPR} stands for a number or a cell of a table. */
#include <string.h>

#include "io/scene/loader.h"

/* Appends what the braces at `open` stand for: a table's text, or a whole number. */
static bool fill_braces(struct loader *loader, const struct node *node,
                        const struct key_path *key_path, const char *open, struct text *name)
{
    size_t length = strcspn(open + 1, "}");
    if (!open[1 + length])
        return loader_fail(loader, node, "the \"{\" in \"%.60s\" is never closed", node->text);
    const char *cell = local_text(loader, open + 1, length);
    if (cell) {
        text_add(name, cell);
        return true;
    }
    char inner[256];
    if (length >= sizeof inner)
        return loader_fail(loader, node, "an expression in a name is limited to %zu bytes",
                           sizeof inner - 1);
    memcpy(inner, open + 1, length);
    inner[length] = '\0';
    struct variable result;
    int64_t integer = 0;
    if (!loader_evaluate(loader, node, inner, (size_t)(open + 1 - node->text), key_path, &result))
        return false;
    if (result.is_vector || !round_to_integer(result.value.x, &integer))
        return loader_fail(loader, node, "{%s} in a name must be a whole number, but is %.10g",
                           inner, result.value.x);
    text_format(name, "%lld", (long long)integer);
    return true;
}

static bool is_fit_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '{' || *at == '}')
            return false;
    return *name != '\0';
}

bool read_name(struct loader *loader, const struct node *node, const struct key_path *key_path,
               const char **name)
{
    if (node->kind != NODE_SCALAR)
        return loader_expected(
            loader, node, key_path,
            node->kind == NODE_MAP ? "a name (in quotes, if it starts with \"{\")" : "a name");
    struct text text = {0};
    bool read = true;
    for (const char *at = node->text; read && *at;) {
        size_t length = strcspn(at, "{");
        text_append(&text, at, length);
        at += length;
        if (*at) {
            read = fill_braces(loader, node, key_path, at, &text);
            at += strcspn(at, "}") + read;
        }
    }
    if (text.failed)
        read = problem_of_memory(loader->problems);
    if (read && !is_fit_name(text_string(&text)))
        read = loader_fail(loader, node,
                           "a name cannot be empty, or hold a brace or a control character");
    *name = read ? loader_keep_text(loader, text_string(&text)) : NULL;
    text_free(&text);
    return *name != NULL;
}

bool read_names(struct loader *loader, const struct node *node, const struct key_path *key_path,
                struct names *names)
{
    if (node->kind == NODE_MAP)
        return loader_expected(loader, node, key_path, "a list of names");
    size_t count = node->kind == NODE_SCALAR ? 1 : node->count;
    const char **items =
        loader_check(loader, ARENA_NEW(&loader->model->arena, const char *, count));
    for (size_t i = 0; items && i < count; i++)
        if (!read_name(loader, node->kind == NODE_SCALAR ? node : node->items[i], key_path,
                       &items[i]))
            return false;
    *names = (struct names){items, items ? count : 0};
    return items != NULL;
}
