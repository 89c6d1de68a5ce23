/* plain.py's functions, each in one pass over its row. fused.py gives the shapes. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "vectors.h"

/* exp(x) for x <= 0, to within 2e-7: x = n ln 2 + r, and a Taylor series in r. */
static inline Floats exp_vector(Floats x) {
    x = larger(all(-87.0f), x);
    Integers whole = VECTOR(cvtps_epi32)(x * all(1.44269504f));
    Floats n = VECTOR(cvtepi32_ps)(whole);
    Floats r = x - n * all(0.693359375f) + n * all(2.12194440e-4f);
    Floats series = all(1.0f / 720) * r + all(1.0f / 120);
    series = ((((series * r + all(1.0f / 24)) * r + all(1.0f / 6)) * r + all(0.5f)) * r + all(1)) * r + all(1);
    return series * (Floats)VECTOR(slli_epi32)(VECTOR(add_epi32)(whole, VECTOR(set1_epi32)(127)), 23);
}

static inline float maximum(const float *row, int64_t size) {
    float best = -INFINITY;
    int64_t i = 0;
    Floats even = all(best), odd = even;
    for (; i + 2 * LANES <= size; i += 2 * LANES) {
        even = larger(even, load(row + i));
        odd = larger(odd, load(row + i + LANES));
    }
    best = largest(larger(even, odd));
    for (; i < size; i++) best = row[i] > best ? row[i] : best;
    return best;
}

static inline float dot(const float *a, const float *b, int64_t size) {
    Floats sums = all(0);
    int64_t i = 0;
    for (; i + LANES <= size; i += LANES) sums += load(a + i) * load(b + i);
    float sum = total(sums);
    for (; i < size; i++) sum += a[i] * b[i];
    return sum;
}

/* Keys and values, in float32 or float16. `bytes` is a constant at every call. */
typedef struct {
    const char *start;
    int bytes;
} Table;

INLINE Table from(Table table, int64_t at) { return (Table){table.start + at * table.bytes, table.bytes}; }

INLINE Floats vector_at(Table table, int64_t at) {
    return table.bytes == 2 ? load_halves((const uint16_t *)table.start + at) : load((const float *)table.start + at);
}

INLINE float number_at(Table table, int64_t at) {
    return table.bytes == 2 ? _cvtsh_ss(((const uint16_t *)table.start)[at]) : ((const float *)table.start)[at];
}

/* A head reads a few cache lines from each of many rows, which the CPU cannot foresee. The next head's follow them. */
INLINE void fetch_next_head(Table head, int64_t size) {
    for (int64_t i = size * head.bytes; i < 2 * size * head.bytes; i += 64) _mm_prefetch(head.start + i, _MM_HINT_T1);
}

/* One head's attention. Position t is row path[t] of the table, or row t without a path.
   `weights` has room for LANES more than the length. */
INLINE void attend(const float *query, Table table, const int64_t *path, int64_t length, int64_t stride,
                   int64_t size, const float *bias, float *weights) {
    for (int64_t first = 0; first < length; first += 8) {
        Table keys[8];
        Floats sums[8];
        UNROLL for (int place = 0; place < 8; place++) {
            int64_t t = first + place < length ? first + place : first;
            keys[place] = from(table, (path ? path[t] : t) * stride), sums[place] = all(0);
            if (path) fetch_next_head(keys[place], size), fetch_next_head(from(keys[place], stride / 2), size);
        }
        int64_t i = 0;
        for (; i + LANES <= size; i += LANES)
            UNROLL for (int place = 0; place < 8; place++) sums[place] += load(query + i) * vector_at(keys[place], i);
        _mm256_storeu_ps(weights + first, totals(sums));
        for (; i < size; i++)
            for (int place = 0; place < 8; place++) weights[first + place] += query[i] * number_at(keys[place], i);
    }
    for (int64_t t = 0; bias && t < length; t++) weights[t] += bias[t];
    store(weights + length, all(-INFINITY));
    Floats best = all(-INFINITY), sums = all(0);
    for (int64_t t = 0; t < length; t += LANES) best = larger(best, load(weights + t));
    best = all(largest(best));
    for (int64_t t = 0; t < length; t += LANES) {
        Floats shares = exp_vector(load(weights + t) - best);
        store(weights + t, shares), sums += shares;
    }
    Floats scale = all(1 / total(sums));
    for (int64_t t = 0; t < length; t += LANES) store(weights + t, load(weights + t) * scale);
}

/* `parts` is a constant at every call, so that the sums live in registers. */
INLINE void mix_part(const int parts, const float *weights, Table table, const int64_t *path, int64_t length,
                     int64_t stride, float *out) {
    Floats sums[4] = {0};
    for (int64_t t = 0; t < length; t++)
        UNROLL for (int part = 0; part < parts; part++)
            sums[part] += all(weights[t]) * vector_at(table, (path ? path[t] : t) * stride + part * LANES);
    UNROLL for (int part = 0; part < parts; part++) store(out + part * LANES, sums[part]);
}

/* One head's weighted sum of values. */
INLINE void mix(const float *weights, Table table, const int64_t *path, int64_t length, int64_t stride,
                       int64_t size, float *out) {
    int64_t i = 0;
    for (; i + 4 * LANES <= size; i += 4 * LANES) mix_part(4, weights, from(table, i), path, length, stride, out + i);
    for (; i + 2 * LANES <= size; i += 2 * LANES) mix_part(2, weights, from(table, i), path, length, stride, out + i);
    for (; i < size; i++) {
        out[i] = 0;
        for (int64_t t = 0; t < length; t++) out[i] += weights[t] * number_at(table, (path ? path[t] : t) * stride + i);
    }
}

void normalize(const float *x, const float *weight, const float *bias, float *out, int64_t rows, int64_t width,
               float epsilon) {
#pragma omp parallel for if (rows > 64)
    for (int64_t row = 0; row < rows; row++) {
        const float *in = x + row * width;
        float *result = out + row * width, mean = 0;
        if (bias) {
#pragma omp simd reduction(+ : mean)
            for (int64_t i = 0; i < width; i++) mean += in[i];
            mean /= width;
        }
        for (int64_t i = 0; i < width; i++) result[i] = in[i] - mean;
        float scale = 1 / sqrtf(dot(result, result, width) / width + epsilon);
        for (int64_t i = 0; i < width; i++) result[i] = result[i] * scale * weight[i] + (bias ? bias[i] : 0);
    }
}

INLINE void attend_along(const float *query, Table cache, const int64_t *path, const float *bias, float *out,
                         int64_t length, int64_t heads, int64_t width, float *weights) {
    for (int64_t head = 0, at = 0, size = width / heads; head < heads; head++, at += size) {
        attend(query + at, from(cache, at), path, length, 2 * width, size, bias ? bias + head * length : NULL, weights);
        mix(weights, from(cache, width + at), path, length, 2 * width, size, out + at);
    }
}

/* A value beyond float16 is cut, since infinity would turn into NaN. */
static void store_halves(uint16_t *to, const float *values, int64_t count) {
    int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256 some = _mm256_min_ps(_mm256_max_ps(_mm256_loadu_ps(values + i), _mm256_set1_ps(-65504)), _mm256_set1_ps(65504));
        _mm_storeu_si128((__m128i *)(to + i), _mm256_cvtps_ph(some, _MM_FROUND_TO_NEAREST_INT));
    }
    for (; i < count; i++) to[i] = _cvtss_sh(fminf(fmaxf(values[i], -65504), 65504), _MM_FROUND_TO_NEAREST_INT);
}

void attend_to_prefix(const float *qkv, char *cache, const int64_t *paths, const float *bias, float *out, int64_t rows,
                      int64_t length, int64_t heads, int64_t width, int64_t first_node, int64_t bytes) {
#pragma omp parallel if (rows > 3)
    {
        float *weights = malloc((length + LANES) * sizeof(float));
#pragma omp for
        for (int64_t row = 0; row < rows; row++) {
            const float *query = qkv + row * 3 * width;
            const int64_t *path = paths + row * length;
            char *node = cache + (first_node + row) * 2 * width * bytes;
            if (bytes == 2) {
                store_halves((uint16_t *)node, query + width, 2 * width);
                attend_along(query, (Table){cache, 2}, path, bias, out + row * width, length, heads, width, weights);
            } else {
                memcpy(node, query + width, 2 * width * bytes);
                attend_along(query, (Table){cache, 4}, path, bias, out + row * width, length, heads, width, weights);
            }
        }
        free(weights);
    }
}

void source_weights(const float *queries, const float *source, const int64_t *lengths, const int64_t *sentence,
                    float *out, int64_t rows, int64_t heads, int64_t positions, int64_t width) {
    int64_t size = width / heads;
#pragma omp parallel if (rows > 3)
    {
        float *weights = malloc((positions + LANES) * sizeof(float));
#pragma omp for
        for (int64_t row = 0; row < rows; row++) {
            const float *query = queries + row * width, *keys = source + sentence[row] * positions * 2 * width;
            int64_t length = lengths[sentence[row]];
            memset(out + row * heads * positions, 0, heads * positions * sizeof(float));
            for (int64_t head = 0; head < heads; head++) {
                Table own = {(const char *)(keys + head * size), 4};
                attend(query + head * size, own, NULL, length, 2 * width, size, NULL, weights);
                memcpy(out + (row * heads + head) * positions, weights, length * sizeof(float));
            }
        }
        free(weights);
    }
}

void mix_source(const float *weights, const float *source, const int64_t *lengths, const int64_t *sentence, float *out,
                int64_t rows, int64_t heads, int64_t positions, int64_t width) {
    int64_t size = width / heads;
#pragma omp parallel for if (rows > 3)
    for (int64_t row = 0; row < rows; row++) {
        const float *values = source + sentence[row] * positions * 2 * width + width;
        for (int64_t head = 0; head < heads; head++)
            mix(weights + (row * heads + head) * positions, (Table){(const char *)(values + head * size), 4}, NULL,
                lengths[sentence[row]], 2 * width, size, out + row * width + head * size);
    }
}

void log_softmax(float *logits, int64_t rows, int64_t size) {
#pragma omp parallel for if (rows > 1)
    for (int64_t row = 0; row < rows; row++) {
        float *values = logits + row * size, best = maximum(values, size);
        double sum = 0;
        int64_t i = 0;
        /* In short stretches, or float32 would lose the many small terms beside the large one. */
        while (i + LANES <= size) {
            Floats sums = all(0);
            for (int step = 0; step < 32 && i + LANES <= size; step++, i += LANES)
                sums += exp_vector(load(values + i) - all(best));
            sum += total(sums);
        }
        for (; i < size; i++) sum += expf(values[i] - best);
        float log_sum = log(sum);
        for (i = 0; i < size; i++) values[i] = values[i] - best - log_sum;
    }
}

/* Most values lose to the k-th best so far, and are dismissed four vectors at a time. */
static void best_of_row(const float *values, float *best, int64_t *columns, int64_t size, int64_t k, float least) {
    float bound = least > -INFINITY ? nextafterf(fminf(least, maximum(values, size)), -INFINITY) : least;
    for (int64_t place = 0; place < k; place++) best[place] = bound, columns[place] = 0;
    for (int64_t start = 0; start < size; start += 4 * LANES) {
        const float *some = values + start;
        if (start + 4 * LANES <= size) {
            Floats most = larger(larger(load(some), load(some + LANES)), larger(load(some + 2 * LANES), load(some + 3 * LANES)));
            if (!any_above(most, all(best[k - 1]))) continue;
        }
        for (int64_t i = start; i < start + 4 * LANES && i < size; i++) {
            if (!(values[i] > best[k - 1])) continue;
            int64_t place = k - 1;
            for (; place && values[i] > best[place - 1]; place--)
                best[place] = best[place - 1], columns[place] = columns[place - 1];
            best[place] = values[i], columns[place] = i;
        }
    }
    for (int64_t place = k - 1; place >= 0 && best[place] == bound; place--) best[place] = -INFINITY;
}

/* Hypotheses that share a row stand side by side, and the first does the work for all. */
void top_k(const float *table, const int64_t *rows, float *best, int64_t *columns, int64_t count, int64_t k,
           int64_t size, float least) {
#pragma omp parallel for if (count > 3)
    for (int64_t first = 0; first < count; first++) {
        if (first && rows[first] == rows[first - 1]) continue;
        best_of_row(table + rows[first] * size, best + first * k, columns + first * k, size, k, least);
        for (int64_t next = first + 1; next < count && rows[next] == rows[first]; next++) {
            memcpy(best + next * k, best + first * k, k * sizeof(*best));
            memcpy(columns + next * k, columns + first * k, k * sizeof(*columns));
        }
    }
}
