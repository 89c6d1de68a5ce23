/* plain.py's attention, to a prefix and to the source. It uses fused.c's exp_vector. */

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

/* One head's scores, and then -inf in LANES more places.
   Position t is row path[t] of the table, or row t without a path. */
INLINE void score(const float *query, Table table, const int64_t *path, int64_t length, int64_t stride, int64_t size,
                  float *weights) {
    for (int64_t first = 0; first < length; first += 8) {
        Table keys[8];
        Floats sums[8];
        UNROLL for (int place = 0; place < 8; place++) {
            int64_t t = first + place < length ? first + place : first;
            keys[place] = from(table, (path ? path[t] : t) * stride), sums[place] = all(0);
        }
        int64_t i = 0;
        for (; i + LANES <= size; i += LANES)
            UNROLL for (int place = 0; place < 8; place++) sums[place] += load(query + i) * vector_at(keys[place], i);
        _mm256_storeu_ps(weights + first, totals(sums));
        for (; i < size; i++)
            for (int place = 0; place < 8; place++) weights[first + place] += query[i] * number_at(keys[place], i);
    }
    store(weights + length, all(-INFINITY));
}

/* Of `count` rows of scores, `room` apart. Each stage waits long for its result, so the rows take turns. */
INLINE void softmax(float *scores, int64_t count, int64_t room, int64_t length) {
    float found[count];
    for (int64_t row = 0; row < count; row++) {
        Floats best = all(-INFINITY);
        for (int64_t t = 0; t < length; t += LANES) best = larger(best, load(scores + row * room + t));
        found[row] = largest(best);
    }
    for (int64_t row = 0; row < count; row++) {
        Floats sums = all(0);
        for (int64_t t = 0; t < length; t += LANES) {
            Floats shares = exp_vector(load(scores + row * room + t) - all(found[row]));
            store(scores + row * room + t, shares), sums += shares;
        }
        found[row] = 1 / total(sums);
    }
    for (int64_t row = 0; row < count; row++, scores += room)
        for (int64_t t = 0; t < length; t += LANES) store(scores + t, load(scores + t) * all(found[row]));
}

INLINE int64_t room_for(int64_t length) { return (length / LANES + 2) * LANES; }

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

/* The CPU cannot foresee a path. Neighbours share their start, so the rest of the next one is fetched, bit by bit. */
typedef struct {
    const int64_t *node;
    int64_t nodes, offset;
} Ahead;

INLINE void fetch_ahead(Ahead *ahead, Table cache, int64_t width, int64_t size) {
    for (int64_t left = ahead->nodes; left; left--) {
        const char *part = from(cache, *ahead->node * 2 * width + ahead->offset).start;
        for (int64_t i = 0; i < size * cache.bytes; i += 64) _mm_prefetch(part + i, _MM_HINT_T0);
        if ((ahead->offset += size) == 2 * width) ahead->offset = 0, ahead->node++;
    }
}

INLINE void attend_along(const float *query, Table cache, const int64_t *path, const int64_t *next, const float *bias,
                         float *out, int64_t length, int64_t heads, int64_t width, float *weights) {
    int64_t size = width / heads, room = room_for(length);
    Ahead ahead = {next, length, 0};
    for (int64_t t = 0; t < length && path[t] == next[t]; t++) ahead.node++, ahead.nodes--;
    for (int64_t head = 0; head < heads; head++) {
        fetch_ahead(&ahead, cache, width, size);
        score(query + head * size, from(cache, head * size), path, length, 2 * width, size, weights + head * room);
    }
    for (int64_t head = 0; bias && head < heads; head++)
        for (int64_t t = 0; t < length; t++) weights[head * room + t] += bias[head * length + t];
    softmax(weights, heads, room, length);
    for (int64_t head = 0; head < heads; head++) {
        fetch_ahead(&ahead, cache, width, size);
        mix(weights + head * room, from(cache, width + head * size), path, length, 2 * width, size, out + head * size);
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
        float *weights = aligned_alloc(sizeof(Floats), heads * room_for(length) * sizeof(float));
#pragma omp for
        for (int64_t row = 0; row < rows; row++) {
            const float *query = qkv + row * 3 * width;
            const int64_t *path = paths + row * length, *next = row + 1 < rows ? path + length : path;
            char *node = cache + (first_node + row) * 2 * width * bytes;
            if (bytes == 2) {
                store_halves((uint16_t *)node, query + width, 2 * width);
                attend_along(query, (Table){cache, 2}, path, next, bias, out + row * width, length, heads, width, weights);
            } else {
                memcpy(node, query + width, 2 * width * bytes);
                attend_along(query, (Table){cache, 4}, path, next, bias, out + row * width, length, heads, width, weights);
            }
        }
        free(weights);
    }
}

/* A group is rows of one sentence. They read one head's keys or values while those are in the L1 cache. */
#define MOST_TOGETHER 32

INLINE int is_first_of_group(const int64_t *sentence, int64_t row) {
    return row % MOST_TOGETHER == 0 || sentence[row] != sentence[row - 1];
}

INLINE int64_t size_of_group(const int64_t *sentence, int64_t first, int64_t rows) {
    int64_t end = first + 1;
    while (end < rows && !is_first_of_group(sentence, end)) end++;
    return end - first;
}

/* One of `parts` equal parts of these floats. */
INLINE void fetch_part(const float *floats, int64_t count, int64_t part, int64_t parts) {
    for (int64_t i = 16 * part; i < count; i += 16 * parts) _mm_prefetch(floats + i, _MM_HINT_T0);
}

void source_weights(const float *queries, const float *source, const int64_t *lengths, const int64_t *sentence,
                    float *out, int64_t rows, int64_t heads, int64_t positions, int64_t width) {
    int64_t size = width / heads, room = room_for(positions);
#pragma omp parallel if (rows > 3)
    {
        float *weights = aligned_alloc(sizeof(Floats), MOST_TOGETHER * room * sizeof(float));
#pragma omp for collapse(2) schedule(static, 1)
        for (int64_t first = 0; first < rows; first++)
            for (int64_t head = 0; head < heads; head++) {
                if (!is_first_of_group(sentence, first)) continue;
                int64_t count = size_of_group(sentence, first, rows), length = lengths[sentence[first]];
                const float *keys = source + (2 * sentence[first] * heads + head) * positions * size;
                for (int64_t row = 0; row < count; row++) {
                    fetch_part(keys + positions * size, length * size, row, count);
                    const float *query = queries + (first + row) * width + head * size;
                    score(query, (Table){(const char *)keys, 4}, NULL, length, size, size, weights + row * room);
                }
                softmax(weights, count, room, length);
                for (int64_t row = 0; row < count; row++)
                    for (int64_t t = 0; t < positions; t++)
                        out[((first + row) * heads + head) * positions + t] = t < length ? weights[row * room + t] : 0;
            }
        free(weights);
    }
}

void mix_source(const float *weights, const float *source, const int64_t *lengths, const int64_t *sentence, float *out,
                int64_t rows, int64_t heads, int64_t positions, int64_t width) {
    int64_t size = width / heads;
#pragma omp parallel for collapse(2) schedule(static, 1) if (rows > 3)
    for (int64_t first = 0; first < rows; first++)
        for (int64_t head = 0; head < heads; head++) {
            if (!is_first_of_group(sentence, first)) continue;
            int64_t count = size_of_group(sentence, first, rows), length = lengths[sentence[first]];
            const float *values = source + ((2 * sentence[first] + 1) * heads + head) * positions * size;
            for (int64_t row = first; row < first + count; row++) {
                fetch_part(values + positions * size, length * size, row - first, count);
                mix(weights + (row * heads + head) * positions, (Table){(const char *)values, 4}, NULL, length, size, size,
                    out + row * width + head * size);
            }
        }
}
