#ifndef INLAY_VERSION_H
#define INLAY_VERSION_H
/* The version of these headers. CMake and pip read it from here. */

#define INLAY_VERSION "0.2.0"
#define INLAY_VERSION_MAJOR 0
#define INLAY_VERSION_MINOR 2
#define INLAY_VERSION_PATCH 0

#endif
