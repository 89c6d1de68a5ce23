/* Matrix products, with the bias, ReLU and residual applied while the sums are in registers.

   The weights come in panels of outputs, packed once by linear.py. Each row is summed in one fixed order,
   so its result depends on neither the batch nor the number of threads. */

#include <math.h>
#include <string.h>

#include "vectors.h"

#ifdef __AVX512F__
#define PARTS 4 /* vectors across a panel */
#define BLOCK_BYTES (400 << 10) /* of input rows, which stay in the L2 cache while the panels pass */
#else
#define PARTS 2
#define BLOCK_BYTES (160 << 10)
#endif
#ifdef __AVX512VNNI__
#define INT8_ROWS 6
const int64_t int8_levels = 127;
#define add_products _mm512_dpbusd_epi32
#else
#define INT8_ROWS 5
const int64_t int8_levels = 63; /* a pair of products of 8-bit weights would overflow its 16-bit sum */
#define add_products(sums, bytes, weights) \
    VECTOR(add_epi32)(sums, VECTOR(madd_epi16)(VECTOR(maddubs_epi16)(bytes, weights), VECTOR(set1_epi16)(1)))
#endif
#define ROW_TAIL 64 /* bytes after a quantised row, so that the next one starts a cache line */
#define PANEL (PARTS * LANES)
#define EACH_SUM UNROLL for (int r = 0; r < count; r++) UNROLL for (int part = 0; part < PARTS; part++)

const int64_t panel_outputs = PANEL;

enum { PLAIN, RELU, BYTES }; /* BYTES cuts each result to 0..255, and needs whole panels */

typedef struct {
    const float *bias, *add;
    float *out;
    int64_t outputs, ending;
} Finish;

/* Out of line, since every tile of every size would hold a copy for each of its sums. */
static __attribute__((noinline)) void finish_edge(const float *add, float *out, int64_t left, Floats sums) {
    for (int64_t lane = 0; lane < left; lane++) out[lane] = sums[lane] + (add ? add[lane] : 0);
}

INLINE void finish(const Finish *to, int64_t row, int64_t column, Floats sums) {
    int64_t left = to->outputs - column, at = row * to->outputs + column;
    if (to->ending) sums = larger(all(0), sums);
    if (to->ending == BYTES)
        store_bytes((uint8_t *)to->out + at, VECTOR(min_ps)(sums, all(255)));
    else if (__builtin_expect(left >= LANES, 1))
        store(to->out + at, sums + (to->add ? load(to->add + at) : all(0)));
    else
        finish_edge(to->add ? to->add + at : NULL, to->out + at, left, sums);
}

/* `count` is a constant at every call, so that the sums live in registers. */
INLINE void tile(const int count, const float *x, const float *panel, int64_t inputs, const Finish *to, int64_t row,
                 int64_t column, const char *ahead, int64_t pace) {
    Floats sums[6][PARTS], weights[PARTS];
    EACH_SUM sums[r][part] = all(0);
    x += row * inputs;
#pragma GCC unroll 2
    for (int64_t i = 0; i < inputs; i++, ahead += pace) {
        UNROLL for (int part = 0; part < PARTS; part++) weights[part] = load(panel + i * PANEL + part * LANES);
        _mm_prefetch(ahead, _MM_HINT_T1);
        EACH_SUM sums[r][part] += all(x[r * inputs + i]) * weights[part];
    }
    EACH_SUM finish(to, row + r, column + part * LANES, sums[r][part] + load(to->bias + column + part * LANES));
}

/* Rows in blocks, panels across threads, rows in tiles. The tiles of a panel share the fetching of the next. */
#define EACH_TILE(TILE_ROWS, ROW_BYTES, STEPS, TILE)                                                       \
    int64_t blocks = rows * (ROW_BYTES) / BLOCK_BYTES + 1;                                                 \
    int64_t block = ((rows + blocks - 1) / blocks + TILE_ROWS - 1) / TILE_ROWS * TILE_ROWS;                \
    for (int64_t first = 0; first < rows; first += block) {                                                \
        int64_t end = first + block < rows ? first + block : rows;                                         \
        int64_t pace = PANEL * 4 / ((end - first + TILE_ROWS - 1) / TILE_ROWS) + 1;                        \
        _Pragma("omp for schedule(static) nowait") for (int64_t column = 0; column < outputs; column += PANEL) { \
            const char *ahead = (const char *)(weights + (column + PANEL) * inputs);                       \
            for (int64_t row = first; row < end; row += TILE_ROWS, ahead += pace * (STEPS)) {              \
                switch (end - row < TILE_ROWS ? end - row : TILE_ROWS) {                                   \
                    case 1: TILE(1); break;                                                                \
                    case 2: TILE(2); break;                                                                \
                    case 3: TILE(3); break;                                                                \
                    case 4: TILE(4); break;                                                                \
                    case 5: TILE(5); break;                                                                \
                    default: TILE(TILE_ROWS);                                                              \
                }                                                                                          \
            }                                                                                              \
        }                                                                                                  \
    }

/* weights: [panels, inputs, PANEL] */
void multiply(const float *x, const float *weights, const float *bias, const float *add, float *out, int64_t rows,
              int64_t inputs, int64_t outputs, int64_t ending) {
    Finish to = {bias, add, out, outputs, ending};
#define FLOAT_TILE(count) tile(count, x, weights + column * inputs, inputs, &to, row, column, ahead, pace)
#pragma omp parallel if (inputs * outputs > 1 << 15)
    {
        EACH_TILE(6, inputs * 4, inputs, FLOAT_TILE)
    }
}

/* A row in 8 bits: its value is scale * byte + least. The two floats follow its bytes. */
static void quantize(const float *x, int64_t inputs, uint8_t *bytes) {
    Floats highs = all(x[0]), lows = -highs;
    int64_t at = 0;
    for (; at + LANES <= inputs; at += LANES) highs = larger(highs, load(x + at)), lows = larger(lows, -load(x + at));
    float least = -largest(lows), most = largest(highs);
    for (; at < inputs; at++) least = x[at] < least ? x[at] : least, most = x[at] > most ? x[at] : most;
    float scale = fmaxf(most - least, 1e-12f) / 255, inverse = 1 / scale;
    least = scale * roundf(least * inverse); /* so that 0 stays exact */
#pragma omp simd
    for (int64_t i = 0; i < inputs; i++) {
        int32_t level = (x[i] - least) * inverse + 0.5f;
        bytes[i] = level > 255 ? 255 : level;
    }
    memcpy(bytes + inputs, (float[]){scale, least}, 2 * sizeof(float));
}

typedef struct {
    const uint8_t *bytes;
    const float *scales, *sums;
    int64_t inputs;
} Quantized;

INLINE void finish_int8(const Quantized *from, const Finish *to, int64_t row, int64_t column, Integers products) {
    const float *row_scale = (const float *)(from->bytes + row * (from->inputs + ROW_TAIL) + from->inputs);
    Floats shift = load(from->sums + column) * all(row_scale[1]);
    Floats product = VECTOR(fmadd_ps)(VECTOR(cvtepi32_ps)(products), all(row_scale[0]), shift);
    finish(to, row, column, VECTOR(fmadd_ps)(product, load(from->scales + column), load(to->bias + column)));
}

INLINE void tile_int8(const int count, const Quantized *from, const int8_t *panel, const Finish *to, int64_t row,
                      int64_t column, const char *ahead, int64_t pace) {
    int64_t inputs = from->inputs, stride = inputs + ROW_TAIL;
    const uint8_t *x = from->bytes + row * stride;
    Integers products[6][PARTS], weights[PARTS];
    EACH_SUM products[r][part] = VECTOR(set1_epi32)(0);
    for (int64_t i = 0; i < inputs; i += 4, ahead += pace) {
        UNROLL for (int part = 0; part < PARTS; part++)
            weights[part] = (Integers)load((const float *)(panel + i * PANEL) + part * LANES);
        _mm_prefetch(ahead, _MM_HINT_T1);
        EACH_SUM {
            Integers four = (Integers)all(*(const float *)(x + r * stride + i));
            products[r][part] = add_products(products[r][part], four, weights[part]);
            __asm__("" : "+v"(products[r][part])); /* keeps the compiler from spilling them */
        }
    }
    EACH_SUM finish_int8(from, to, row + r, column + part * LANES, products[r][part]);
}

#ifdef __AMX_INT8__
#include "matrix_unit.h"
#endif

/* weights: [panels, inputs / 4, PANEL, 4]; scales and sums: one for each output;
   bytes: scratch, [rows rounded up to 32, inputs + ROW_TAIL] */
void multiply_int8(const float *x, const int8_t *weights, const float *scales, const float *sums, uint8_t *bytes,
                   const float *bias, const float *add, float *out, int64_t rows, int64_t inputs, int64_t outputs,
                   int64_t ending) {
#define INT8_TILE(count) tile_int8(count, &from, weights + column * inputs, &to, row, column, ahead, pace)
#pragma omp parallel if (inputs * outputs > 1 << 15)
    {
        const Finish to = {bias, add, out, outputs, ending};
        const Quantized from = {bytes, scales, sums, inputs};
#pragma omp for
        for (int64_t row = 0; row < rows; row++) quantize(x + row * inputs, inputs, bytes + row * (inputs + ROW_TAIL));
#ifdef __AMX_INT8__
        if (rows > INT8_ROWS && inputs % 64 == 0)
            multiply_in_tiles(from, weights, to, rows);
        else
#endif
        {
            EACH_TILE(INT8_ROWS, inputs, inputs / 4, INT8_TILE)
        }
    }
}
