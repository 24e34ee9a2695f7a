/* ohaosim explain */
#include <stdlib.h>
#include <string.h>

#include "cli/base/summary.h"
#include "cli/base/terminal.h"
#include "cli/commands.h"
#include "cli/topics.h"

enum { NAME_COLUMN = 22 };

static void print_entry(const char *name, struct text *text, struct problems *problems)
{
    printf("  %-*s ", NAME_COLUMN - 3, name);
    print_wrapped(text_string(text), NAME_COLUMN);
    if (text->failed)
        problem_of_memory(problems);
    text_free(text);
}

static void print_key(const cJSON *key, struct problems *problems)
{
    struct text text = {0};
    text_add(&text, json_member_text(key, "help"));
    if (json_member(key, "unit"))
        text_format(&text, " (%s)", json_member_text(key, "unit"));
    const cJSON *choice = NULL, *choices = json_member(key, "choices");
    cJSON_ArrayForEach(choice, choices)
        text_format(&text, "%s%s", choice == choices->child ? ". Of: " : ", ", choice->valuestring);
    const char *fallback = json_member_text(key, "default");
    if (strcmp(fallback, "required") == 0)
        text_add(&text, ". Required.");
    else
        text_format(&text, ". Default: %s.", fallback);
    if (json_member(key, "see"))
        text_format(&text, " See `ohaosim explain %s`.", json_member_text(key, "see"));
    print_entry(json_member_text(key, "name"), &text, problems);
}

static void print_topic(const cJSON *topic, struct problems *problems)
{
    static const char *const labels[][2] = {{"law", "Law"},
                                            {"severity", "Severity"},
                                            {"fix", "Fix"},
                                            {"caught_by", "Caught by"},
                                            {"example", "Example"}};
    print_styled(stdout, STYLE_BOLD, "%s", json_member_text(topic, "topic"));
    printf(" (%s)\n", json_member_text(topic, "kind"));
    print_wrapped(json_member_text(topic, "summary"), 0);
    if (json_member(topic, "order"))
        printf("\nOrder: %g\n", json_member_number(topic, "order"));
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (json_member(topic, labels[i][0]))
            print_wrapped(json_member_text(topic, labels[i][0]),
                          printf("\n%s: ", labels[i][1]) - 1);
    if (cJSON_GetArraySize(json_member(topic, "keys")) > 0)
        printf("\nKeys:\n");
    const cJSON *key = NULL;
    cJSON_ArrayForEach(key, json_member(topic, "keys"))
        print_key(key, problems);
}

/* A kind may be named in the plural, as the scene's keys are. */
static bool names(const char *word, const char *name)
{
    size_t length = strlen(name);
    if (name[length - 1] == 'y' && strncmp(word, name, length - 1) == 0 &&
        strcmp(word + length - 1, "ies") == 0)
        return true;
    return strncmp(word, name, length) == 0 && (!word[length] || strcmp(word + length, "s") == 0);
}

static bool matches(const cJSON *topic, const char *word)
{
    return !word || names(word, json_member_text(topic, "topic")) ||
           names(word, json_member_text(topic, "kind"));
}

static void print_index(const cJSON *topics, struct problems *problems)
{
    struct text list = {0};
    const cJSON *topic = NULL;
    printf("Give `ohaosim explain` a topic, or a kind of topic:\n\n");
    cJSON_ArrayForEach(topic, topics) {
        text_format(&list, "%s%s", list.length ? ", " : "", json_member_text(topic, "topic"));
        if (strcmp(json_member_text(topic, "kind"), json_member_text(topic->next, "kind")) != 0)
            print_entry(json_member_text(topic, "kind"), &list, problems);
    }
}

static void print_matches(const cJSON *topics, const char *word, struct problems *problems)
{
    bool first = true, listing = false;
    const cJSON *topic = NULL;
    cJSON_ArrayForEach(topic, topics) {
        if (!matches(topic, word))
            continue;
        bool whole = names(word, json_member_text(topic, "topic"));
        printf("%s", !first && (whole || !listing) ? "\n" : "");
        first = false;
        listing = !whole;
        if (whole) {
            print_topic(topic, problems);
        } else {
            printf("  %-*s ", NAME_COLUMN - 3, json_member_text(topic, "topic"));
            print_wrapped(json_member_text(topic, "summary"), NAME_COLUMN);
        }
    }
}

static void print_matches_as_json(const cJSON *topics, const char *word, struct problems *problems)
{
    struct json json = {.lined_depth = 2};
    json_open(&json, NULL, '{');
    json_open(&json, "topics", '[');
    const cJSON *topic = NULL;
    cJSON_ArrayForEach(topic, topics) {
        if (!matches(topic, word))
            continue;
        char *text = cJSON_PrintUnformatted(topic);
        json_raw(&json, NULL, text ? text : "");
        json.text.failed |= !text;
        free(text);
    }
    json_close(&json, ']');
    json_close(&json, '}');
    print_json(&json, problems);
}

static bool check_word(const cJSON *topics, const char *word, struct problems *problems)
{
    struct nearest nearest = nearest_to(word);
    const cJSON *topic = NULL;
    cJSON_ArrayForEach(topic, topics) {
        if (matches(topic, word))
            return true;
        nearest_offer(&nearest, json_member_text(topic, "topic"));
        nearest_offer(&nearest, json_member_text(topic, "kind"));
    }
    return problem_at(problems, NOWHERE, "there is no topic \"%s\"%s", word,
                      nearest.best ? nearest_hint(&nearest) : "; `ohaosim explain` lists them");
}

static int explain(const struct arguments *arguments, struct problems *problems)
{
    struct json json = {0};
    topics_write(&json);
    cJSON *topics = json.text.failed ? NULL : cJSON_Parse(text_string(&json.text));
    text_free(&json.text);
    if (!topics)
        return problem_of_memory(problems);

    const char *word = arguments->operands.count ? arguments->operands.items[0] : NULL;
    if (!word || check_word(topics, word, problems)) {
        if (arguments->values[OPTION_JSON])
            print_matches_as_json(topics, word, problems);
        else if (word)
            print_matches(topics, word, problems);
        else
            print_index(topics, problems);
    }
    cJSON_Delete(topics);
    return EXIT_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Describe a finding, force, shape, quirk or section of a scene",
    .operands = "[TOPIC]",
    .max_operands = 1,
    .examples = "  ohaosim explain\n"
                "  ohaosim explain spring\n"
                "  ohaosim explain one-sided-force\n",
    .run = explain,
};
