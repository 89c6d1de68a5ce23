#include "avx512.c"
