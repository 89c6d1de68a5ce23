/* products.c's int8 product on Intel's AMX. The sums are whole numbers, so the results are those of VNNI. */

#include <sys/syscall.h>
#include <unistd.h>

/* Linux gives a process the tile registers only if it asks. */
int ask_for_tiles(void) { return syscall(SYS_arch_prctl, 0x1023 /* ARCH_REQ_XCOMP_PERM */, 18 /* tile data */) == 0; }

static const struct __attribute__((aligned(64))) {
    uint8_t palette, unused[15];
    uint16_t bytes[16];
    uint8_t rows[16];
} TILES = {1, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};

/* 32 rows by 32 outputs. Tiles 0 to 3 hold the sums, 4 and 5 the rows, and 6 and 7 the weights. */
INLINE void square(const Quantized *from, const int8_t *weights, int64_t row, int64_t count, int32_t sums[32][32],
                   const char **ahead, int64_t lines) {
    int64_t stride = from->inputs + ROW_TAIL;
    const uint8_t *x = from->bytes + row * stride;
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (int64_t i = 0; i < from->inputs; i += 64) {
        _tile_stream_loadd(4, x + i, stride);
        _tile_loadd(6, weights + i * PANEL, 4 * PANEL);
        _tile_dpbusd(0, 4, 6);
        _tile_loadd(7, weights + i * PANEL + 64, 4 * PANEL);
        _tile_dpbusd(1, 4, 7);
        if (count > 16) {
            _tile_stream_loadd(5, x + 16 * stride + i, stride);
            _tile_dpbusd(2, 5, 6);
            _tile_dpbusd(3, 5, 7);
        }
        for (int64_t line = 0; line < lines; line++, *ahead += 64) _mm_prefetch(*ahead, _MM_HINT_T1);
    }
    _tile_stored(0, &sums[0][0], 128);
    _tile_stored(1, &sums[0][16], 128);
    _tile_stored(2, &sums[16][0], 128);
    _tile_stored(3, &sums[16][16], 128);
    __asm__ volatile("" ::: "memory"); /* not every compiler knows that a tile's store writes */
}

static void multiply_in_tiles(const Quantized from, const int8_t *weights, const Finish to, int64_t rows) {
    int32_t sums[32][32] __attribute__((aligned(64)));
    int64_t blocks = rows * from.inputs / BLOCK_BYTES + 1, block = ((rows + blocks - 1) / blocks + 31) / 32 * 32;
    _tile_loadconfig(&TILES);
    for (int64_t first = 0; first < rows; first += block) {
        int64_t end = first + block < rows ? first + block : rows, squares = (end - first + 31) / 32 * 2;
#pragma omp for schedule(static) nowait
        for (int64_t column = 0; column < to.outputs; column += PANEL) {
            const int8_t *panel = weights + column * from.inputs;
            const char *ahead = (const char *)panel + PANEL * from.inputs;
            for (int64_t half = 0; half < PANEL; half += 32)
                for (int64_t row = first; row < end; row += 32) {
                    int64_t count = end - row < 32 ? end - row : 32;
                    square(&from, panel + 4 * half, row, count, sums, &ahead, (PANEL + squares - 1) / squares);
                    for (int64_t r = 0; r < count; r++)
                        UNROLL for (int at = 0; at < 32; at += LANES)
                            finish_int8(&from, &to, row + r, column + half + at, _mm512_load_si512(&sums[r][at]));
                }
        }
    }
    _tile_release();
}
