/* man_pages TEMPLATES FOLDER: writes the man pages' sources for scdoc, from the tables of commands,
 * options and knobs. The build runs it; it is not installed. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "config/knobs.h"

enum { TEMPLATE_LIMIT = 1 << 20 };

/* As one line of scdoc's, with `these words` in bold. */
static void add_text(Buf *page, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (strchr("\\*_+", *at) || (at == text && strchr("#-.[]|: ", *at)))
            buf_add_char(page, '\\');
        buf_add_char(page, (char)(*at == '`' ? '*' : *at == '\n' ? ' ' : *at));
    }
}

static void add_entry(Buf *page, const char *term, const char *meaning)
{
    buf_add_char(page, '*');
    add_text(page, term);
    buf_add(page, "*\n\t");
    add_text(page, meaning);
    buf_add(page, "\n\n");
}

/* NULL for `allot` alone, which allot(1) describes. */
static char *page_name(const Command *command)
{
    const char *name = command->name ? command->name : command->condor_name;
    return *name ? xasprintf("allot-%s", name) : NULL;
}

static void add_synopsis(Buf *page, const Invocation *invocation)
{
    AUTO_FREE char *called = command_called_name(invocation);
    AUTO(StrList) forms = {0};
    strlist_split(&forms, invocation->command->usage, "\n");
    buf_add(page, "\n\n# SYNOPSIS\n\n");
    for (size_t i = 0; i == 0 || i < forms.count; i++) {
        AUTO_FREE char *line = xasprintf("`%s`%s%s", called, forms.count ? " " : "",
                                         forms.count ? forms.items[i] : "");
        add_text(page, line);
        buf_add(page, "\n\n");
    }
}

static void add_description(Buf *page, const Command *command)
{
    buf_add(page, "# DESCRIPTION\n\n");
    add_text(page, command->summary);
    buf_add(page, ".\n\n");
    add_text(page, command->details ? command->details : "");
    if (command->condor_name) {
        AUTO_FREE char *line =
            xasprintf("`%s` in libexec/allot/condor/ is this command, with HTCondor's output and "
                      "exit statuses, and without the options that have two dashes.",
                      command->condor_name);
        buf_add(page, "\n\n");
        add_text(page, line);
    }
    buf_add(page, "\n\n");
}

static void add_command_page(Buf *page, const Command *command, const char *name)
{
    const Invocation invocation = {.command = command};
    buf_addf(page, "%s(1) \"allot " ALLOT_VERSION "\"\n\n# NAME\n\n", name);
    AUTO_FREE char *title =
        xasprintf("%s - %c%s", name, tolower(*command->summary), command->summary + 1);
    add_text(page, title);
    add_synopsis(page, &invocation);
    add_description(page, command);

    AUTO(StrList) options = {0};
    help_list_options(&invocation, &options);
    buf_add(page, options.count ? "# OPTIONS\n\n" : "");
    for (size_t i = 0; i < options.count; i += 2)
        add_entry(page, options.items[i], options.items[i + 1]);

    buf_add(page, "# EXAMPLES\n\n```\n");
    for (const char *at = command->example; *at; at++)
        buf_addf(page, "%s%c", *at == '\\' ? "\\" : "", *at);
    buf_add(page, "\n```\n\n# SEE ALSO\n\n*allot*(1), *allot-config*(5)\n");
}

static void add_commands(Buf *page)
{
    for (const Command *const *each = commands; *each; each++) {
        AUTO_FREE char *name = page_name(*each);
        if (!name)
            continue;
        AUTO_FREE char *term = xasprintf("%s(1)", name);
        add_entry(page, term, (*each)->summary);
    }
}

static void add_knobs(Buf *page)
{
    for (const Knob *knob = knobs; knob < knobs + knob_count; knob++) {
        AUTO(Buf) meaning = {0};
        buf_add(&meaning, knob->help);
        if (knob->fallback)
            buf_addf(&meaning, " (default: %s)", knob->fallback);
        add_entry(page, knob->name, buf_text(&meaning));
    }
}

static bool write_page(const char *folder, const char *file, const Buf *page, Error *error)
{
    AUTO_FREE char *path = xasprintf("%s/%s", folder, file);
    return file_write(path, page->data, page->length, 0644, error);
}

/* A template has its list at the line @LIST@. */
static bool fill_template(char **folders, const char *file, void (*add_list)(Buf *), Error *error)
{
    AUTO_FREE char *path = xasprintf("%s/%s", folders[0], file);
    AUTO(Buf) template = {0};
    if (!file_read(path, &template, TEMPLATE_LIMIT, error))
        return false;
    AUTO(Buf) page = {0};
    for (const char *at = buf_text(&template), *rest; *at; at = rest) {
        if ((rest = text_after(at, "@LIST@\n"))) {
            add_list(&page);
        } else if ((rest = text_after(at, "@VERSION@"))) {
            buf_add(&page, ALLOT_VERSION);
        } else {
            buf_add_char(&page, *at);
            rest = at + 1;
        }
    }
    return write_page(folders[1], file, &page, error);
}

static bool write_pages(char **folders, Error *error)
{
    for (const Command *const *each = commands; *each; each++) {
        AUTO_FREE char *name = page_name(*each);
        if (!name)
            continue;
        AUTO_FREE char *file = xasprintf("%s.1.scd", name);
        AUTO(Buf) page = {0};
        add_command_page(&page, *each, name);
        if (!write_page(folders[1], file, &page, error))
            return false;
    }
    return fill_template(folders, "allot.1.scd", add_commands, error) &&
           fill_template(folders, "allot-config.5.scd", add_knobs, error);
}

int main(int argc, char **argv)
{
    Error error = {"usage: man_pages TEMPLATES FOLDER"};
    if (argc == 3 && write_pages(argv + 1, &error))
        return EXIT_SUCCESS;
    command_warn("%s", error.message);
    return EXIT_FAILURE;
}
