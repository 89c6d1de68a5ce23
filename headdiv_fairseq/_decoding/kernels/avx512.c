/* setuptools keeps one object file for each source, so the second build needs a source of its own. */

#include "fused.c"
#include "products.c"
