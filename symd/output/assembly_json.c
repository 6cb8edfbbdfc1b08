#include "symd/output/assembly_json.h"

#include "symd/output/report_json.h"

static void put_charge(struct json_report *report, struct charge charge)
{
    json_report_weight(report, "self", charge.self);
    json_report_weight(report, "total", charge.total);
}

/* The frames of a place from level `first` up to `end`, innermost first. */
static void put_frames(struct json_report *report, const char *key, const struct symd_result *place,
                       uint32_t first, uint32_t end)
{
    struct json_writer *json = &report->json;
    json_begin_array(json, key);
    for (uint32_t level = end; level-- > first;) {
        const struct symd_frame *frame = frame_at_level(place, level);
        json_begin_object(json, NULL);
        json_put_string(json, "function", frame->function);
        json_report_line(report, frame->file, frame->line);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_instruction(struct json_report *report, const struct listing *listing, size_t index,
                            uint32_t callers)
{
    struct json_writer *json = &report->json;
    const struct instruction *instruction = &listing->instructions.items[index];
    const struct symd_result *place = symd_results_get(listing->places, index);
    AUTO_TEXT struct text target = {0};
    code_name_target(listing->code, instruction, &target);
    json_begin_object(json_break_line(json, 3), NULL);
    json_put_address(json, "address", instruction->address);
    json_put_number(json, "size", instruction->size);
    json_put_string(json, "text", instruction->text);
    json_put_string(json, "target", target.length ? text_terminated(&target) : NULL);
    if (instruction->flow == FLOW_BRANCH) {
        json_put_string(json, "panics_if_taken",
                        code_panic_from(listing->code, instruction->target));
        json_put_string(json, "panics_unless_taken",
                        code_panic_from(listing->code, instruction->address + instruction->size));
    }
    put_frames(report, "frames", place, callers, place->frame_count);
    put_charge(report, listing->charges[index]);
    json_end_object(json);
    json->out->failed |= target.failed;
}

static void put_copy(struct json_report *report, const struct listing *listing,
                     const struct copy *copy)
{
    struct json_writer *json = &report->json;
    json_begin_object(json_break_line(json, 2), NULL);
    json_put_string(json, "module", view_module(report->profile, report->view, listing->module));
    put_frames(report, "inlined_into", copy->example, 0, copy->callers);
    put_charge(report, copy->charge);
    json_begin_array(json, "instructions");
    for (size_t i = 0; i < listing->instructions.count; i++)
        if (copy_holds(copy, symd_results_get(listing->places, i)))
            put_instruction(report, listing, i, copy->callers);
    json_end_array(json);
    json_end_object(json);
}

void put_assembly_json(struct text *out, const struct profile *profile, const struct view *view,
                       const char *function, const struct copies *copies)
{
    struct json_report report = {{.out = out}, profile, view, 0};
    json_report_begin(&report);
    json_put_string(&report.json, "function", function);
    put_charge(&report, copies->sum);
    json_begin_array(&report.json, "copies");
    for (size_t i = 0; i < min_u64(copies->list.count, view->rows); i++) {
        const struct copy *copy = &copies->list.items[i];
        put_copy(&report, &copies->listings.items[copy->listing], copy);
    }
    json_end_array(&report.json);
    json_report_end(&report);
}
