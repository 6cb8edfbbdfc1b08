/*
 * The bodies of code that the inputs have mapped, and the way from an address to a location in one.
 * This is all of the resolver that a reader sees.
 *
 * Each recording adds its own images, since each has its own evidence. Those that prove to be one
 * body of code are then served by the first of them, which alone has locations, a module in the
 * profile, and open files. Running out of memory marks the profile as failed.
 */
#ifndef RESOLVE_IMAGES_H
#define RESOLVE_IMAGES_H

#include "symd/profile/profile.h"
#include "symd/resolve/cause.h"
#include "symd/resolve/space.h"

enum image_kind {
    IMAGE_NONE,
    IMAGE_FILE,
    IMAGE_VDSO,
    IMAGE_JIT,
    IMAGE_KERNEL,
    IMAGE_KERNEL_MODULE,
    IMAGE_KERNEL_SYMBOL, /* one function that the kernel generated, such as a BPF program */
    IMAGE_GUEST,
};

/* What a recording calls a body of code. Compared as bytes, so it has no padding. */
struct identity {
    uint16_t kind;
    uint16_t has_elf_addresses; /* its "offsets" are addresses as nm shows them */
    uint32_t path;              /* string */
    uint32_t symbol; /* string: the kernel's symbol at `base`, or a generated function's name */
    uint32_t recording;
    uint64_t base; /* in the kernel only */
    uint64_t device;
    uint64_t inode;
    uint64_t generation;
    struct build_id build_id;
};

enum location_kind {
    LOCATION_SAMPLED,
    LOCATION_RETURN_ADDRESS,
    LOCATION_INFERRED,
    LOCATION_KINDS
};

struct image {
    struct identity identity; /* a reader may add the build-id until `served_by` is set */
    const char *path;
    uint64_t base;          /* where its offset 0 lay when it was first mapped */
    uint64_t lowest_offset; /* that was mapped; UINT64_MAX if none was */
    uint64_t extent;        /* the highest offset that was mapped */
    uint64_t first_time;    /* when it was first mapped; 0 if before the recording */
    bool is_ambiguous;      /* its path named several files, so its build-id proves nothing */
    bool covers_file;       /* it is generated code, mapped where a library's code had been */
    int32_t pid;            /* that first mapped it */
    uint32_t last_mapping;  /* in the profile, or NO_ID */
    uint32_t served_by;     /* itself or an earlier image; NO_ID until that is needed */

    uint32_t module;                         /* NO_ID until it has a location */
    struct id_map locations[LOCATION_KINDS]; /* by offset */
    enum cause cause;
    bool is_named_by_file;
    bool was_named_early;
    unsigned holdings; /* enum elf_holding, of that file and its debug files */

    /* The providers open these on demand, and the resolver closes them. */
    struct symd_module *file;
    struct named_input *named; /* that `file` is, if no build-id led to it */
    struct unwind_table *table;
    bool has_sought_file;
    bool has_sought_table;
    bool has_sought_debug_frame;
};

struct images {
    struct profile *profile;
    VECTOR(struct image) all; /* the first stands for no code at all */
    struct space_pool spaces;

    /* Told of each image as it gets its first location, while its recording is still read. */
    void (*first_used)(void *context, const struct image *image);
    void *context;

    struct interner identities;
    struct interner builds;
    id_vector first_of_build;
    id_vector image_of_mapping; /* beside the profile's mappings */
    struct arena paths;
};

bool images_init(struct images *images, struct profile *profile);
void images_free(struct images *images);

/* `symbol` may be NULL. */
void identity_name(struct identity *identity, struct profile *profile, enum image_kind kind,
                   const char *path, const char *symbol);

/* An image of the newest recording. One identity always gives the same. NO_ID on failure. */
uint32_t images_add(struct images *images, struct identity identity, uint64_t base, uint64_t extent,
                    uint64_t time);

/*
 * Puts an image into a space, and lists that in the profile. `base` is the address of the image's
 * offset 0. For IMAGE_NONE the range only loses the code that it had. Returns the image, or NO_ID.
 */
uint32_t images_map(struct images *images, struct space **space, struct identity identity,
                    struct profile_mapping where, uint64_t base);

/* A location of its own, for a reader that knows its frames and adds them. `id` may be NO_ID. */
uint32_t images_add_named_location(struct images *images, uint32_t id, uint64_t offset);

/* The location at an offset of an image, or at an address of a space. */
uint32_t images_locate_offset(struct images *images, uint32_t id, uint64_t offset,
                              enum location_kind kind);
uint32_t images_locate(struct images *images, const struct space *space, uint64_t address,
                       bool is_return_address);

/* The image that has the locations and files of this one, which may be itself. */
struct image *images_server(struct images *images, uint32_t id);

/* Lets `first` serve an image that has turned out to be the same code. */
void images_unite(struct images *images, uint32_t first, uint32_t twin);

/* Call it when all inputs are read, and again when no more locations will come. */
void images_settle(struct images *images);

static inline struct image *image_of_module(const struct images *images, uint32_t module)
{
    return &images->all.items[images->profile->modules.items[module].image];
}

static inline const struct recording *image_recording(const struct images *images,
                                                      const struct image *image)
{
    return &images->profile->recordings.items[image->identity.recording];
}

/* 'perf inject --jit' writes such a file after the run, and makes up its generation. */
bool image_is_injected(const struct image *image);

/* False for one that another serves, and for one in which no address fell. */
static inline bool image_is_in_use(const struct image *image)
{
    return image->module != NO_ID;
}

#endif
