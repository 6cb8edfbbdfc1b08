#include "symd/resolve/named_programs.h"

#include "symd/core/cleanup.h"
#include "symd/core/provenance.h"
#include "symd/locate/keep.h"
#include "symd/resolve/evidence.h"
#include "symd/resolve/file_fit.h"
#include "symd/resolve/opening.h"

/* Each overrides those before it. */
enum proof {
    PROOF_NONE,
    PROOF_NAME,
    PROOF_CODE,
    PROOF_INODE,
};

struct candidate {
    struct named_input *input;
    struct symd_module *file;
    enum proof proof;
    unsigned calls;
};

static const char *name_of(const struct image *image)
{
    return path_base_name(image->path);
}

static bool has_inode_of(const struct resolver *resolver, const struct named_input *input,
                         const struct image *image)
{
    return input->is_on_disk && image->identity.inode &&
           is_mapped_file(image_recording(&resolver->images, image), image, input->input);
}

static bool is_contradicted(const struct resolver *resolver, struct named_input *input,
                            const struct image *image, struct file_fit fit)
{
    if (resolver->options.trust_paths)
        return false;
    if (fit_has_wrong_calls(fit))
        named_input_object(input,
                           "it is another build than the %s that ran, as %u of %u return addresses "
                           "follow no call in it; --trust-paths overrides this",
                           name_of(image), fit.misses, fit.misses + fit.calls);
    else if (fit.shape == SHAPE_OUTSIDE || (fit.shape == SHAPE_MOVED && !fit.calls))
        named_input_object(input,
                           "it is another build than the %s that ran, whose code had another size "
                           "or place; --trust-paths overrides this",
                           name_of(image));
    else if (input->is_on_disk &&
             was_bystander(image_recording(&resolver->images, image), image, input->input) &&
             file_stamp_of_path(input->input).inode == file_stamp_of_path(image->path).inode)
        named_input_object(input, "another file had its path in the recorded process, as in a "
                                  "container; --trust-paths overrides this");
    else
        return false;
    return true;
}

static struct candidate try_input(struct resolver *resolver, struct named_input *input,
                                  const struct image *image)
{
    bool is_called = named_input_is_called(input, image->path);
    if (image->identity.build_id.size && !image->is_ambiguous && input->id.size) {
        if (is_called)
            named_input_object(input, "it is another build than the %s that ran, whose id is %s",
                               name_of(image), build_id_format(&image->identity.build_id).hex);
        return (struct candidate){0};
    }
    AUTO_MODULE struct symd_module *file = open_named(resolver, input);
    if (!file)
        return (struct candidate){0};
    struct file_fit fit = fit_file(resolver, image, file);
    enum proof proof = fit_is_convincing(fit) ? PROOF_CODE : is_called ? PROOF_NAME : PROOF_NONE;
    bool has_inode = has_inode_of(resolver, input, image);
    if ((!proof && !has_inode) || is_contradicted(resolver, input, image, fit))
        return (struct candidate){0};
    struct candidate found = {input, file, has_inode ? PROOF_INODE : proof, fit.calls};
    file = NULL;
    return found;
}

/* A program and its debug file are no rivals. */
static bool are_one_build(const struct candidate *a, const struct candidate *b)
{
    if (a->input->id.size && b->input->id.size)
        return build_id_equal(&a->input->id, &b->input->id);
    const struct debug_files *first = module_files(a->file), *second = module_files(b->file);
    return first && second && first->named && second->named &&
           is_same_code(first->named, second->named);
}

struct symd_module *open_named_program(struct resolver *resolver, struct image *image)
{
    struct candidate best = {0};
    struct named_input *rival = NULL;
    vector_each(input, &resolver->named) {
        struct candidate next =
            input->name ? try_input(resolver, input, image) : (struct candidate){0};
        if (!next.file)
            continue;
        bool is_alike = best.file && are_one_build(&best, &next);
        bool is_better = is_alike ? module_holdings(next.file) > module_holdings(best.file)
                                  : !best.file || next.proof > best.proof;
        if (!is_alike && next.proof >= best.proof)
            rival = is_better ? NULL : input;
        struct candidate loser = is_better ? best : next;
        best = is_better ? next : best;
        if (is_alike)
            best.proof = best.proof > loser.proof ? best.proof : loser.proof;
        if (loser.file && rival != input)
            named_input_object(loser.input, "%s serves better for %s", best.input->input,
                               name_of(image));
        symd_module_close(loser.file);
    }
    if (best.file && rival) {
        const char *const tie = "%s fits the %s that ran as well; name only one of them";
        named_input_object(best.input, tie, rival->input, name_of(image));
        named_input_object(rival, tie, best.input->input, name_of(image));
        symd_module_close(best.file);
        return NULL;
    }
    image->named = best.input;
    return best.file;
}

bool confirm_named_program(struct resolver *resolver, const struct image *image)
{
    struct named_input *input = image->named;
    struct file_fit fit = fit_file(resolver, image, image->file);
    if (is_contradicted(resolver, input, image, fit))
        return false;
    bool is_news = !input->is_used && !resolver->options.trust_paths;
    input->is_used = true;
    if (!is_news ||
        !judge_file(image_recording(&resolver->images, image), image, input->input, NULL))
        return true;
    if (fit_is_convincing(fit))
        resolver_warn(resolver,
                      "%s: taken to be the %s that ran; no build-id tells, but all %u return "
                      "addresses tried follow calls in it",
                      input->input, name_of(image), fit.calls);
    else
        resolver_warn(resolver, BY_NAME_ALONE, input->input, name_of(image));
    return true;
}

const char *named_twin_of(const struct resolver *resolver, const struct image *image)
{
    vector_each(input, &resolver->named) {
        if (!input->is_on_disk || !is_recorded_build_id(&image->identity.build_id, &input->id) ||
            is_mapped_file(image_recording(&resolver->images, image), image, image->path))
            continue;
        AUTO_ELF struct elf_file *named = elf_file_open(input->input, NULL);
        AUTO_ELF struct elf_file *other = elf_file_open(image->path, NULL);
        bool has_other = other && build_id_equal(&other->build_id, &input->id);
        if (named && (named->holdings & ELF_HOLDS_CODE) &&
            !(has_other && is_same_code(named, other)))
            return input->input;
    }
    return NULL;
}
