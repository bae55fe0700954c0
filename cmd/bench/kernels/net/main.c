// The benchmark's numeric kernel.
#include "weft.h"

static void net(uint32_t rows, const weft_column *args, weft_builder *out) {
  const double *price = args[0].data, *quantity = args[1].data, *discount = args[2].data;
  double *result = weft_values(out, rows);
  for (uint32_t i = 0; i < rows; i++) result[i] = price[i] * quantity[i] * (1 - discount[i]);
  for (int k = 0; k < 3; k++) weft_copy_nulls(out, &args[k]);
}

WEFT_PLUGIN(WEFT_FUNCTIONS({"net", "price double, quantity double, discount double", "double", net}))
