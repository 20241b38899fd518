#ifndef INLAY_VERSION_H
#define INLAY_VERSION_H

/** Of these headers. CMake and pip read it from here. */
#define INLAY_VERSION "0.2.0"
#define INLAY_VERSION_MAJOR 0 /**< Its first number. */
#define INLAY_VERSION_MINOR 2 /**< Its second number. */
#define INLAY_VERSION_PATCH 0 /**< Its third number. */

#endif
