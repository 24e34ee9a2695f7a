/* ohaosim schema */
#include "cli/base/terminal.h"
#include "cli/commands.h"

static int print_schema(const struct arguments *arguments, struct problems *problems)
{
    (void)arguments;
    struct json json = {0};
    scene_write_schema(&json);
    print_json(&json, problems);
    return EXIT_DONE;
}

const struct command schema_command = {
    .name = "schema",
    .summary = "Print the JSON Schema of scenes, for editors and validators",
    .operands = "",
    .examples = "  ohaosim schema > scene.schema.json\n",
    .run = print_schema,
};
