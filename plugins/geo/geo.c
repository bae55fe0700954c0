// Great-circle distances and geohashes, with 128-bit SIMD.
#include <wasm_simd128.h>

#include "weft.h"

typedef double pair __attribute__((vector_size(16)));
typedef uint64_t bits __attribute__((vector_size(16)));

#define PI 3.14159265358979323846
#define EARTH_RADIUS 6371008.8 // the mean, in metres
#define MAX_HASH 12            // characters, which hold 30 bits of each coordinate
#define CELLS 0x1p30
#define ALPHABET "0123456789bcdefghjkmnpqrstuvwxyz"
#define INLINE static inline __attribute__((always_inline))

INLINE pair absolute(pair x) { return (pair)wasm_f64x2_abs((v128_t)x); }
INLINE pair root(pair x) { return (pair)wasm_f64x2_sqrt((v128_t)x); }
INLINE pair least(pair x, pair y) { return (pair)wasm_f64x2_pmin((v128_t)x, (v128_t)y); }

// The squared sine of 0 to 90 degrees, by Taylor's series, whose first dropped term is below 2e-18.
INLINE pair sine2(pair degrees) {
  pair x = degrees * (PI / 180), q = x * x;
  pair sum = q * (1 / 51090942171709440000.0) - 1 / 121645100408832000.0;
  sum = ((sum * q + 1 / 355687428096000.0) * q - 1 / 1307674368000.0) * q + 1 / 6227020800.0;
  sum = ((sum * q - 1 / 39916800.0) * q + 1 / 362880.0) * q - 1 / 5040.0;
  sum = x + x * q * ((sum * q + 1 / 120.0) * q - 1 / 6.0);
  return sum * sum;
}

// The angle of 0 to pi/2 with this sine and cosine. Halved three times, its tangent is below 0.2, where the series of
// the arc tangent is quick.
INLINE pair angle(pair sine, pair cosine) {
  pair t = sine / (1 + cosine);
  t /= 1 + root(1 + t * t);
  t /= 1 + root(1 + t * t);
  pair q = t * t, sum = (((q * (1 / 21.0) - 1 / 19.0) * q + 1 / 17.0) * q - 1 / 15.0) * q + 1 / 13.0;
  sum = ((((sum * q - 1 / 11.0) * q + 1 / 9.0) * q - 1 / 7.0) * q + 1 / 5.0) * q - 1 / 3.0;
  return 8 * (t + t * q * sum);
}

// The haversine and its complement are each a sum of squares, so neither near nor opposite points lose digits.
INLINE pair metres(pair lat1, pair lon1, pair lat2, pair lon2) {
  pair rise = absolute(lat2 - lat1) / 2, middle = absolute(lat1 + lat2) / 2, turn = absolute(lon2 - lon1) / 2;
  turn = least(turn, 180 - turn);
  pair across = sine2(turn), along = sine2(90 - turn);
  pair haversine = sine2(rise) * along + sine2(90 - middle) * across;
  pair complement = sine2(90 - rise) * along + sine2(middle) * across;
  return 2 * EARTH_RADIUS * angle(root(haversine), root(complement));
}

static bool any_null(const weft_column *args, uint32_t count, uint32_t row) {
  for (uint32_t k = 0; k < count; k++)
    if (weft_is_null(&args[k], row)) return true;
  return false;
}

// Fails the run unless two columns hold a point in this row. NaN is in no range.
INLINE bool check_point(const weft_column *point, uint32_t row) {
  if (!(__builtin_fabs(weft_get_double(&point[0], row)) <= 90)) weft_fail_row(0, row, "a latitude must be from -90 to 90");
  if (!(__builtin_fabs(weft_get_double(&point[1], row)) <= 180)) weft_fail_row(0, row, "a longitude must be from -180 to 180");
  return !weft_failed();
}

static void distance(uint32_t rows, const weft_column *args, weft_builder *out) {
  const pair *lat1 = args[0].data, *lon1 = args[1].data, *lat2 = args[2].data, *lon2 = args[3].data;
  // Inputs are padded to 16 bytes, and so is the memory of a builder, so an odd row needs no code of its own.
  pair *result = weft_values(out, rows);
  for (uint32_t i = 0; i < (rows + 1) / 2; i++) {
    pair a = lat1[i], b = lon1[i], c = lat2[i], d = lon2[i];
    result[i] = metres(a, b, c, d);
    if (wasm_i64x2_all_true((v128_t)((absolute(a) <= 90) & (absolute(b) <= 180) & (absolute(c) <= 90) & (absolute(d) <= 180)))) continue;
    for (uint32_t row = 2 * i; row < 2 * i + 2 && row < rows; row++)
      if (!any_null(args, 4, row) && !(check_point(args, row) && check_point(args + 2, row))) return;
  }
  for (int k = 0; k < 4; k++) weft_copy_nulls(out, &args[k]);
}

// The 60 bits of a point's geohash: those of its longitude and latitude in turn.
INLINE uint64_t interleave(double lat, double lon) {
  const pair point = {lon, lat}, half = {180, 90}, step = half * 2 / CELLS;
  pair cell = least((pair)wasm_f64x2_floor((v128_t)((point + half) / step)), (pair){CELLS - 1, CELLS - 1});
  // Rounding can lift a point into the next cell, but a cell's edge is exact. A true comparison is -1.
  bits x = ((bits)(cell + 0x1p52) + (bits)(point < cell * step - half)) & 0x3fffffff;
  x = (x | x << 16) & 0x0000ffff0000ffff;
  x = (x | x << 8) & 0x00ff00ff00ff00ff;
  x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f;
  x = (x | x << 2) & 0x3333333333333333;
  x = (x | x << 1) & 0x5555555555555555;
  return x[0] << 1 | x[1];
}

// The longitude and latitude of the south-west corner of a hash's cell.
INLINE pair corner(uint64_t hash) {
  bits x = (bits){hash >> 1, hash} & 0x5555555555555555;
  x = (x | x >> 1) & 0x3333333333333333;
  x = (x | x >> 2) & 0x0f0f0f0f0f0f0f0f;
  x = (x | x >> 4) & 0x00ff00ff00ff00ff;
  x = (x | x >> 8) & 0x0000ffff0000ffff;
  x = x | x >> 16;
  return (pair){(int32_t)x[0], (int32_t)x[1]} * ((pair){360, 180} / CELLS) - (pair){180, 90};
}

static void encode(uint32_t rows, const weft_column *args, weft_builder *out) {
  const double *lat = args[0].data, *lon = args[1].data;
  const int32_t *length = args[2].data;
  for (uint32_t i = 0; i < rows; i++) {
    if (weft_is_null(&args[0], i) || weft_is_null(&args[1], i) || weft_is_null(&args[2], i)) {
      weft_put_null(out);
      continue;
    }
    if (length[i] < 1 || length[i] > MAX_HASH) weft_fail_row(0, i, "a geohash has 1 to %d characters", MAX_HASH);
    if (!check_point(args, i)) return;
    uint64_t hash = interleave(lat[i], lon[i]);
    char *text = weft_reserve(out, MAX_HASH);
    for (int k = 0; k < MAX_HASH; k++) text[k] = ALPHABET[hash >> 5 * (MAX_HASH - 1 - k) & 31];
    weft_commit(out, length[i]);
  }
}

static void decode(uint32_t rows, const weft_column *args, weft_builder *out) {
  uint8_t digits[256];
  memset(digits, 0xff, sizeof digits);
  for (int k = 0; k < 32; k++) {
    uint8_t c = ALPHABET[k];
    digits[c] = digits[c >= 'a' ? c - 32 : c] = k;
  }
  for (uint32_t i = 0; i < rows; i++) {
    if (weft_is_null(args, i)) {
      weft_put_null(out);
      continue;
    }
    weft_text text = weft_get_text(args, i);
    uint64_t hash = 0, seen = 0;
    for (uint32_t k = 0; k < text.size; k++) {
      uint8_t digit = digits[(uint8_t)text.data[k]];
      hash = hash << 5 | digit;
      seen |= digit;
    }
    if (text.size < 1 || text.size > MAX_HASH || seen > 31) {
      weft_fail_row(0, i, "a geohash has 1 to %d characters, each one of " ALPHABET, MAX_HASH);
      return;
    }
    // Of the bits that the hash leaves open, the first two are one of each coordinate; set, they give the centre.
    uint32_t open = 5 * (MAX_HASH - text.size);
    pair centre = open ? corner((hash << 2 | 3) << (open - 2)) : corner(hash) + (pair){180, 90} / CELLS;
    weft_put_double(&out->children[0], centre[1]);
    weft_put_double(&out->children[1], centre[0]);
    weft_end(out);
  }
}

WEFT_PLUGIN(.description = "Great-circle distances and geohashes.",
            WEFT_FUNCTIONS({"distance", "lat1 double, lon1 double, lat2 double, lon2 double", "double", distance,
                            .description = "The great-circle distance between two points, in metres."},
                           {"geohash_encode", "lat double, lon double, length int", "string", encode,
                            .description = "The geohash of a point, of 1 to 12 characters."},
                           {"geohash_decode", "geohash string", "struct<lat:double,lon:double>", decode,
                            .description = "The centre of a geohash's cell."}))
