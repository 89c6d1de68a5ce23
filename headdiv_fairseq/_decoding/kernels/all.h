/* setuptools keeps one object file for each source, so each build has a source of its own that includes this. */

#include "fused.c"
#include "attention.c"
#include "products.c"
#include "shortlist.c"
