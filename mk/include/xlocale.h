/*
 * xlocale.h
 *		Stands in for the header that glibc 2.26 folded into locale.h, which the
 *		headers of a server built against an older glibc still ask for.
 */
#include <locale.h>
