#include "io/regression/junit.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "io/base/xml.h"
#include "io/files/text_file.h"

void junit_add(struct junit *junit, struct junit_case test)
{
    static const char *const elements[] = {"system-out", "failure", "error", "skipped"};
    struct text *xml = &junit->cases;
    junit->counts[test.outcome]++;
    text_add(xml, "    <testcase");
    xml_add_attribute(xml, "classname", test.group);
    xml_add_attribute(xml, "name", test.name);
    text_format(xml, "><%s", elements[test.outcome]);
    if (test.outcome != JUNIT_PASSED)
        xml_add_attribute(xml, "message", test.message);
    text_add(xml, ">");
    xml_add_text(xml, test.message);
    text_add(xml, test.message && test.details ? "\n" : "");
    xml_add_text(xml, test.details);
    text_format(xml, "</%s></testcase>\n", elements[test.outcome]);
}

bool junit_write(struct junit *junit, const char *suite, const char *path,
                 struct problems *problems)
{
    const size_t *counts = junit->counts;
    struct text xml = {0};
    text_add(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
    xml_add_attribute(&xml, "name", suite);
    text_format(&xml, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
                counts[JUNIT_PASSED] + counts[JUNIT_FAILED] + counts[JUNIT_ERROR] +
                    counts[JUNIT_SKIPPED],
                counts[JUNIT_FAILED], counts[JUNIT_ERROR], counts[JUNIT_SKIPPED]);
    text_add(&xml, text_string(&junit->cases));
    text_add(&xml, "  </testsuite>\n</testsuites>\n");
    xml.failed |= junit->cases.failed;
    bool written = text_file_write(path, &xml, problems);
    text_free(&xml);
    text_free(&junit->cases);
    return written;
}

/* Its root element is <testsuites> or <testsuite>. */
static bool is_report(const char *path)
{
    char start[256] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    (void)fclose(file); /* it was only read */
    const char *root = strncmp(start, "<?xml", strlen("<?xml")) ? start : strchr(start + 1, '<');
    return root && strncmp(root, "<testsuite", strlen("<testsuite")) == 0;
}

bool junit_withdraw(const char *path, struct problems *problems)
{
    if (!is_report(path))
        return true;
    struct junit junit = {0};
    junit_add(&junit, (struct junit_case){"ohaosim", "report", JUNIT_ERROR,
                                          "the command ended without a verdict; see its output"});
    return junit_write(&junit, "ohaosim", path, problems);
}
