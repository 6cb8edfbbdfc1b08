#include "symd/doctor/findings.h"

#include "symd/base/json.h"
#include <stdarg.h>
#include <stdio.h>

static const char *const severity_names[] = {"problem", "note"};

static void finding_free(struct finding *finding)
{
    free(finding->subject);
    free(finding->message);
    free(finding->fix);
    free(finding->gist);
}

struct finding *findings_add(struct findings *findings, enum severity severity, const char *code,
                             const char *subject, const char *fix, const char *format, ...)
{
    vector_each(known, &findings->list)
        if (strcmp(known->code, code) == 0 && strcmp(known->subject, subject) == 0)
            return NULL;
    struct finding finding = {severity, code, strdup(subject), .fix = strdup(fix)};
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&finding.message, format, arguments) < 0)
        finding.message = strdup(format);
    va_end(arguments);
    vector_push(&findings->list, finding);
    return vector_last(&findings->list);
}

void finding_sum_up(struct finding *finding, enum harm harm, const char *format, ...)
{
    if (!finding)
        return;
    finding->harm = harm;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&finding->gist, format, arguments) < 0)
        finding->gist = NULL;
    va_end(arguments);
}

size_t findings_count(const struct findings *findings, enum severity severity)
{
    size_t count = 0;
    vector_each(finding, &findings->list)
        count += finding->severity == severity;
    return count;
}

/* A command in quotes is never broken, so that it can be pasted. */
static size_t word_length(const char *word)
{
    const char *closing = *word == '\'' ? strchr(word + 1, '\'') : NULL;
    size_t quoted = closing ? (size_t)(closing - word) : 0;
    return quoted + strcspn(word + quoted, " ");
}

/* Later lines are indented by the label's length. */
static void put_paragraph(struct text *out, const char *label, const char *words, unsigned columns)
{
    size_t indent = strlen(label);
    AUTO_TEXT struct text clean = {0};
    text_printable(&clean, words);
    text_string(out, label);
    size_t column = indent;
    for (const char *word = text_terminated(&clean); word && *word;) {
        size_t length = word_length(word);
        if (column > indent && columns && column + 1 + length > columns) {
            text_format(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            text_char(out, ' ');
            column++;
        }
        text_append(out, word, length);
        column += length;
        word += length + strspn(word + length, " ");
    }
    text_char(out, '\n');
}

static void put_count(struct text *out, const struct findings *findings, enum severity severity)
{
    size_t count = findings_count(findings, severity);
    text_format(out, "%zu %s%s", count, severity_names[severity], count == 1 ? "" : "s");
}

void findings_write_text(const struct findings *findings, unsigned columns, struct text *out)
{
    const char *subject = NULL;
    for (enum severity severity = SEVERITY_PROBLEM; severity <= SEVERITY_NOTE; severity++) {
        vector_each(finding, &findings->list) {
            if (finding->severity != severity || strcmp(finding->code, CODE_BAD_INPUT) == 0)
                continue;
            if (!subject || strcmp(subject, finding->subject) != 0) {
                text_printable(out, subject = finding->subject);
                text_char(out, '\n');
            }
            put_paragraph(out, severity == SEVERITY_NOTE ? "  note:    " : "  problem: ",
                          finding->message, columns);
            put_paragraph(out, "  fix:     ", finding->fix, columns);
            text_char(out, '\n');
        }
    }
    if (findings_count(findings, SEVERITY_PROBLEM))
        put_count(out, findings, SEVERITY_PROBLEM);
    else
        text_string(out, "No problems");
    if (findings_count(findings, SEVERITY_NOTE)) {
        text_string(out, " and ");
        put_count(out, findings, SEVERITY_NOTE);
    }
    text_string(out, " found.\n");
}

void findings_write_gists(const struct findings *findings, struct text *out)
{
    const size_t most = 2;
    size_t shown = 0, count = findings_count(findings, SEVERITY_PROBLEM);
    for (enum harm harm = 0; harm < HARM_COUNT; harm++) {
        vector_each(finding, &findings->list) {
            if (finding->severity != SEVERITY_PROBLEM || !finding->gist || finding->harm != harm)
                continue;
            text_printable(out, finding->gist);
            if (++shown == most && count > most)
                text_format(out, " (%zu more in 'symd doctor')", count - most);
            text_char(out, '\n');
            if (shown == most || harm == HARM_MEANINGLESS)
                return;
        }
    }
}

void findings_write_json(const struct findings *findings, struct text *out)
{
    struct json_writer json = {.out = out, .is_spaced = true};
    json_begin_object(&json, NULL);
    json_put_number(json_break_line(&json, 2), "problems",
                    findings_count(findings, SEVERITY_PROBLEM));
    json_begin_array(json_break_line(&json, 2), "findings");
    for (enum severity severity = SEVERITY_PROBLEM; severity <= SEVERITY_NOTE; severity++) {
        vector_each(finding, &findings->list) {
            if (finding->severity != severity)
                continue;
            json_begin_object(json_break_line(&json, 4), NULL);
            json_put_string(&json, "severity", severity_names[severity]);
            json_put_string(&json, "code", finding->code);
            json_put_string(&json, "subject", finding->subject);
            json_put_string(&json, "message", finding->message);
            json_put_string(&json, "fix", finding->fix);
            json_end_object(&json);
        }
    }
    if (findings->list.count)
        json_break_line(&json, 2);
    json_end_array(&json);
    json_end_object(json_break_line(&json, 0));
    json_end_line(&json);
}

void findings_free(struct findings *findings)
{
    vector_each(finding, &findings->list)
        finding_free(finding);
    vector_free(&findings->list);
}
