/* The version of these headers, and of the library that a program has loaded. */
#ifndef SYMD_VERSION_H
#define SYMD_VERSION_H

/* The build reads the project's version from these three lines. */
#define SYMD_VERSION_MAJOR 0
#define SYMD_VERSION_MINOR 2
#define SYMD_VERSION_PATCH 0

#define SYMD_VERSION_AT_LEAST(major, minor) \
    (SYMD_VERSION_MAJOR > (major) ||        \
     (SYMD_VERSION_MAJOR == (major) && SYMD_VERSION_MINOR >= (minor)))

#ifdef __cplusplus
extern "C" {
#endif

/* "MAJOR.MINOR.PATCH". A shared library may be newer than the headers that a program was built
 * with. */
const char *symd_version(void);

#ifdef __cplusplus
}
#endif

#endif
