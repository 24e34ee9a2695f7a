/* Writing structs back as JSON, through the key tables that read them. */
#include "io/scene/scene.h"
#include "sim/geometry/soft_mesh/file.h"
#include "sim/model/targets.h"

static void write_fields(struct json *json, const char *name, const struct scene *scene,
                         const struct key_table *table, const void *entry, bool typed);

static void write_names(struct json *json, const char *name, struct names names)
{
    if (!names.items)
        return;
    json_open(json, name, '[');
    for (size_t i = 0; i < names.count; i++)
        json_string(json, NULL, names.items[i]);
    json_close(json, ']');
}

static void write_flags(struct json *json, const struct key *key, uint64_t flags)
{
    json_open(json, key->name, '[');
    for (size_t i = 0; key->choices[i]; i++)
        if (flags >> i & 1)
            json_string(json, NULL, key->choices[i]);
    json_close(json, ']');
}

static void write_text(struct json *json, const char *name, const char *text)
{
    if (text)
        json_string(json, name, text);
}

/* `first` goes before the three, if it is not NULL. */
static void write_formulas(struct json *json, const char *name, const struct formula *first,
                           const struct vector_formula *vector)
{
    if (!vector->parts[1].text) {
        write_text(json, name, vector->parts[0].text);
        return;
    }
    json_open(json, name, '[');
    write_text(json, NULL, first ? first->text : NULL);
    for (int i = 0; i < 3; i++)
        json_string(json, NULL, vector->parts[i].text);
    json_close(json, ']');
}

static void write_orientation_formula(struct json *json, const char *name,
                                      const struct orientation_formula *formula)
{
    if (formula->notation == ORIENTATION_QUATERNION) {
        write_formulas(json, name, &formula->number, &formula->vector);
    } else if (formula->notation != ORIENTATION_ABSENT) {
        json_open(json, name, '{');
        write_formulas(json, formula->notation == ORIENTATION_EULER ? "euler" : "axis", NULL,
                       &formula->vector);
        write_text(json, "angle", formula->number.text);
        json_close(json, '}');
    }
}

static void write_entry(struct json *json, const char *name, const struct scene *scene,
                        const struct key *key, const void *entry)
{
    if (entry)
        write_fields(json, name, scene,
                     key->family ? *(const struct key_table *const *)entry : key->table, entry,
                     key->family != NULL);
}

static void write_list(struct json *json, const struct scene *scene, const struct key *key,
                       const struct list *list)
{
    bool named = key->type == KEY_NAMED;
    json_open(json, key->name, named ? '{' : '[');
    size_t count = list == &scene->model.bodies ? scene->model.rigid_count : list->count;
    for (size_t i = 0; i < count; i++)
        write_entry(json, named ? *(const char *const *)list->items[i] : NULL, scene, key,
                    list->items[i]);
    json_close(json, named ? '}' : ']');
}

static void write_variable(struct json *json, const char *name, const struct variable *variable)
{
    if (variable->is_vector)
        json_numbers(json, name, variable->value.at, 3);
    else
        json_number(json, name, variable->value.x);
}

static void write_params(struct json *json, const char *name, const struct list *params)
{
    json_open(json, name, '{');
    for (size_t i = 0; i < params->count; i++) {
        const struct param *param = params->items[i];
        write_variable(json, param->key->text, &param->value);
    }
    json_close(json, '}');
}

static void write_vectors(struct json *json, const char *name, struct point_array vectors)
{
    json_open(json, name, '[');
    for (size_t i = 0; i < vectors.count; i++)
        json_numbers(json, NULL, vectors.items[i].at, 3);
    json_close(json, ']');
}

static void write_grid(struct json *json, const char *name, struct grid grid)
{
    json_open(json, name, '[');
    for (size_t i = 0; i < grid.rows; i++)
        json_numbers(json, NULL, grid.items + i * grid.columns, grid.columns);
    json_close(json, ']');
}

static void write_tuples(struct json *json, const struct scene *scene, const struct key *key,
                         struct tuples tuples)
{
    bool of_bodies = key->type == KEY_BODY_PAIRS;
    size_t width = of_bodies ? 2 : key->width;
    json_open(json, key->name, '[');
    for (size_t i = 0; i < tuples.count; i++) {
        json_open(json, NULL, '[');
        for (size_t j = i * width; j < (i + 1) * width; j++) {
            if (of_bodies)
                json_string(json, NULL, model_whole_body(&scene->model, tuples.items[j])->name);
            else
                json_integer(json, NULL, tuples.items[j]);
        }
        json_close(json, ']');
    }
    json_close(json, ']');
}

static void write_indices(struct json *json, const char *name, struct indices indices)
{
    if (indices.all)
        json_bool(json, name, true);
    if (!indices.items)
        return;
    json_open(json, name, '[');
    for (size_t i = 0; i < indices.count; i++)
        json_integer(json, NULL, indices.items[i]);
    json_close(json, ']');
}

static void write_numbers(struct json *json, const char *name, struct numbers numbers)
{
    if (numbers.items)
        json_numbers(json, name, numbers.items, numbers.count);
}

static void write_file(struct json *json, const char *name, const struct soft_file *file)
{
    if (!file->text)
        return;
    json_open(json, name, '{');
    write_text(json, "path", file->path);
    json_string(json, "text", file->text);
    json_close(json, '}');
}

/* Writes nothing unless the key holds an array of some kind. */
static void write_array(struct json *json, const struct scene *scene, const struct key *key,
                        const void *field)
{
    if (key->type == KEY_POINTS)
        write_vectors(json, key->name, *(const struct point_array *)field);
    else if (key->type == KEY_TUPLES || key->type == KEY_BODY_PAIRS)
        write_tuples(json, scene, key, *(const struct tuples *)field);
    else if (key->type == KEY_INDICES)
        write_indices(json, key->name, *(const struct indices *)field);
    else if (key->type == KEY_NUMBERS)
        write_numbers(json, key->name, *(const struct numbers *)field);
    else if (key->type == KEY_GRID)
        write_grid(json, key->name, *(const struct grid *)field);
    else if (key->type == KEY_SOFT_FILE)
        write_file(json, key->name, field);
}

static bool is_absent(const struct key *key, const void *field)
{
    switch (key->type) {
    case KEY_NUMBER:
    case KEY_VECTOR:
    case KEY_VALUE:
    case KEY_LEVEL_VECTOR:
    case KEY_ORIENTATION:
    case KEY_RANGE:
    case KEY_INERTIA:
        return !is_given(*(const double *)field);
    case KEY_INTEGER:
        return *(const int64_t *)field == ABSENT_INTEGER;
    case KEY_CHOICE:
        return *(const int *)field == ABSENT_CHOICE;
    case KEY_BODY:
        return *(const uint32_t *)field == NO_INDEX;
    case KEY_BODY_PAIRS:
    case KEY_TUPLES:
        return !((const struct tuples *)field)->items;
    case KEY_POINTS:
        return !((const struct point_array *)field)->items;
    case KEY_GRID:
        return !((const struct grid *)field)->items;
    case KEY_NAMED:
        return key->absent && ((const struct list *)field)->count == 0;
    case KEY_TARGETS:
        return !*(const struct body_set *const *)field;
    default:
        return false;
    }
}

static void write_value(struct json *json, const struct scene *scene, const struct key *key,
                        const void *field)
{
    const char *name = key->name;
    switch (key->type) {
    case KEY_NUMBER:
        json_number(json, name, *(const double *)field);
        break;
    case KEY_INTEGER:
        json_integer(json, name, *(const int64_t *)field);
        break;
    case KEY_BOOL:
        json_bool(json, name, *(const bool *)field);
        break;
    case KEY_VECTOR:
    case KEY_LEVEL_VECTOR:
    case KEY_ORIENTATION:
    case KEY_RANGE:
        json_numbers(json, name, field,
                     key->type == KEY_RANGE         ? 2
                     : key->type == KEY_ORIENTATION ? 4
                                                    : 3);
        break;
    case KEY_VALUE:
        write_variable(json, name, field);
        break;
    case KEY_INERTIA:
        write_vectors(json, name, (struct point_array){((const dmat3 *)field)->row, 3});
        break;
    case KEY_CHOICE:
        json_string(json, name, key->choices[*(const int *)field]);
        break;
    case KEY_FLAGS:
        write_flags(json, key, *(const uint64_t *)field);
        break;
    case KEY_TEXT:
    case KEY_NAME:
    case KEY_FORMULA: /* which begins with its text */
        write_text(json, name, *(const char *const *)field);
        break;
    case KEY_NAMES:
        write_names(json, name, *(const struct names *)field);
        break;
    case KEY_BODY:
        json_string(json, name, model_name(&scene->model, *(const uint32_t *)field));
        break;
    case KEY_TARGETS:
        write_names(json, name, (*(const struct body_set *const *)field)->patterns);
        break;
    case KEY_VECTOR_FORMULA:
        write_formulas(json, name, NULL, field);
        break;
    case KEY_ORIENTATION_FORMULA:
        write_orientation_formula(json, name, field);
        break;
    case KEY_GROUP:
        write_entry(json, name, scene, key, field);
        break;
    case KEY_ENTRY:
        write_entry(json, name, scene, key, *(const void *const *)field);
        break;
    case KEY_LIST:
    case KEY_NAMED:
        write_list(json, scene, key, field);
        break;
    case KEY_PARAMS:
        write_params(json, name, &scene->params);
        break;
    default:
        write_array(json, scene, key, field);
        break;
    }
}

/* In place of a key's value: see `formula_offset`. */
static void write_key_formula(struct json *json, const struct key *key, const void *formula)
{
    if (key->type == KEY_ORIENTATION)
        write_orientation_formula(json, key->name, formula);
    else if (key->type == KEY_VECTOR)
        write_formulas(json, key->name, NULL, formula);
    else
        write_text(json, key->name, ((const struct formula *)formula)->text);
}

static void write_fields(struct json *json, const char *name, const struct scene *scene,
                         const struct key_table *table, const void *entry, bool typed)
{
    json_open(json, name, '{');
    if (typed)
        json_string(json, "type", table->name);
    const struct key *key = NULL;
    for (size_t i = 0; (key = key_table_at(table, i)); i++) {
        const void *field = (const char *)entry + key->offset;
        if (key->formula_offset && key_has_formula(key, entry))
            write_key_formula(json, key, (const char *)entry + key->formula_offset);
        else if (!key->not_shown && !is_absent(key, field))
            write_value(json, scene, key, field);
    }
    json_close(json, '}');
}

void scene_write_resolved(struct json *json, const char *key, const struct scene *scene)
{
    write_fields(json, key, scene, &scene_table, scene, false);
}

static bool are_same_surface(const struct material *a, const struct material *b)
{
    return a->friction == b->friction && a->static_friction == b->static_friction &&
           a->restitution == b->restitution && a->rolling_friction == b->rolling_friction;
}

/* A body has no keys for shapes whose surfaces differ. */
static void spell_out_surface(struct body *body)
{
    const struct material *shared = NULL;
    for (size_t i = 0; i < body->shapes.count; i++) {
        const struct shape *shape = body->shapes.items[i];
        if (shared && !are_same_surface(shared, &shape->resolved_material))
            return;
        shared = &shape->resolved_material;
    }
    if (!shared)
        return;
    body->own.friction = shared->friction;
    body->own.static_friction = shared->static_friction;
    body->own.restitution = shared->restitution;
    body->own.rolling_friction = shared->rolling_friction;
}

void scene_spell_out_bodies(struct scene *scene)
{
    for (uint32_t i = 0; i < scene->model.rigid_count; i++) {
        struct body *body = scene->model.bodies.items[i];
        spell_out_surface(body);
        if (!body_is_movable(body))
            continue;
        body->mass = body->solid.mass;
        body->own.density = NAN;
        body->center_of_mass = body->solid.center;
        if (!mat_is_zero(body->solid.inertia))
            body->inertia = body->solid.inertia;
    }
}
