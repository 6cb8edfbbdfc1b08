/*
 * The ways in which a provider gives locations their frames. Each names what it can, and sets the
 * image's cause to the reason for the rest.
 */
#ifndef RESOLVE_NAMING_H
#define RESOLVE_NAMING_H

#include "symd/resolve/resolver.h"
#include "symd/resolve/symbol_list.h"

void name_from_file(struct naming *naming, struct symd_module *file, struct placement placement);

/* Takes only the symbols of `kernel_module`, which is "" for the kernel itself and for a map. */
void name_from_list(struct naming *naming, const struct symbol_list *list, uint64_t bias,
                    const char *kernel_module);

/* For an image that is one function, whose name is its identity's `symbol`. */
void name_from_identity(struct naming *naming);

/* For a provider with a form of its own: name each location, and then forget those. */
void name_location(struct naming *naming, uint32_t id, const char *symbol, uint64_t offset,
                   const char *file, uint32_t line);
void forget_named(struct naming *naming);

/* A return address may be past the end of its function; the byte before it is in the call. */
uint64_t offset_to_name(const struct naming *naming, uint32_t id);

/* Equal for the named locations of one function, and for all the nameless ones of a module. */
uint64_t function_key(const struct profile *profile, uint32_t location);

/*
 * For a file that has just been opened to put back hidden callers. That takes one thread and comes
 * before any naming, so another can get the file ready.
 */
void rehearse_naming(struct resolver *resolver, const struct image *image,
                     struct placement placement);

#endif
