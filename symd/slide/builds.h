/*
 * The builds that a stack may have come from: those that the user named, those that the input
 * names, and the cache's. A set owns its builds, which never move, and is for one thread at a time.
 * Set `symbolizer`, and zero the rest.
 */
#ifndef SLIDE_BUILDS_H
#define SLIDE_BUILDS_H

#include "symd/slide/code.h"

#include <symd/symd.h>

enum build_origin {
    BUILD_CACHED,
    BUILD_MENTIONED, /* the input gave its path or build-id */
    BUILD_CHOSEN,    /* the user named it */
};

struct landmark {
    uint64_t start;
    uint64_t end;
    bool is_entry; /* _start */
};

struct build {
    char *name; /* a path, or what the cache calls it */
    struct build_id id;
    enum build_origin origin;
    bool is_used;  /* for the caller to set */
    bool has_path; /* `name` is one */

    /* After build_open(). A build that cannot be read has no extent, and fits nothing. */
    bool is_open;
    uint64_t start; /* of its first byte */
    uint64_t end;
    uint64_t code_size;
    bool is_movable;
    struct elf_file *file;
    struct code code;

    /* Made on first use. */
    struct symd_symbolizer *symbolizer;
    struct symd_module *module;
    struct symd_results *results;
    bool has_tried_module;
    VECTOR(struct landmark) landmarks;
    bool has_landmarks;
};

struct builds {
    struct symd_symbolizer *symbolizer;
    /* For a server, whose cache is an accident of its past requests. */
    bool ignores_cache;
    void (*on_missing)(void *context, const struct build_id *id);
    void *context;

    VECTOR(struct build *) all;
    size_t chosen_count;
    struct file_stamp cache_stamp;
};

/* A program that the user named. Another file of the same build adds what the first lacks. */
struct build *builds_choose_path(struct builds *builds, const char *path, struct symd_error *error);

/* The build at a path that the input names; NULL if no program is there. */
struct build *builds_find_path(struct builds *builds, const char *path);

/* The build with this id, wherever the search finds it. NULL, with _NOT_FOUND, if nowhere. */
struct build *builds_find_id(struct builds *builds, const struct build_id *id,
                             enum build_origin origin, struct symd_error *error);

/* Adds the cache's entries, without opening them. Quick unless the cache has changed. */
bool builds_list_cache(struct builds *builds, struct symd_error *error);

void builds_free(struct builds *builds);

/* Different builds may be opened and asked on different threads. */
void build_open(struct build *build);

/* Its symbols, which the build owns; NULL if they cannot be read. */
struct symd_module *build_module(struct build *build);

/* One address. The result lasts until the next call; NULL on failure. */
const struct symd_result *build_lookup(struct build *build, uint64_t address, unsigned flags,
                                       enum symd_names names);

/* Between an offset in the executable file and its address. False if that is not known. */
bool build_address_of_offset(struct build *build, uint64_t offset, uint64_t *address);

/* For messages, if it has none but its build-id. */
void build_suggest_name(struct build *build, const char *name);

/* Whether it is called as this path's file is, endings such as .debug and .so.6 aside. */
bool build_is_called(const struct build *build, const char *path);

/* "app (build-id 1a2b3c4d5e6f)", for messages. */
struct build_label {
    char text[320];
};

struct build_label build_label(const struct build *build);

#endif
