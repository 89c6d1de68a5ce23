/* setuptools keeps one object file for each source, so each build needs a source of its own. */

#include "fused.c"
#include "products.c"
