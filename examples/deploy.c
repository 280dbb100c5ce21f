/* What deploy.cpp does, in C:  cc deploy.c $(pkg-config --cflags --libs taper_runtime) */

#include <stdio.h>
#include <stdlib.h>

#include <taper/c.h>

static void check(taper_status status) {
  if (status != TAPER_OK) {
    fprintf(stderr, "%s\n", taper_last_error());
    exit(1);
  }
}

int main(int count, char** words) {
  if (count != 2) {
    fputs("usage: deploy BUNDLE\n", stderr);
    return 2;
  }
  taper_module* module;
  taper_function* standardize;
  check(taper_load(words[1], NULL, &module));
  check(taper_module_function(module, NULL, &standardize));

  float rows[] = {1, 2, 3, 10, 30, 20};
  const int64_t sizes[] = {2, 3};
  const taper_tensor_view x = {.data = rows, .dtype = TAPER_FLOAT32, .rank = 2, .sizes = sizes};
  taper_value* arguments[2];
  check(taper_tensor(&x, &arguments[0]));
  check(taper_float(0.0, &arguments[1]));

  taper_value* result;
  taper_tensor_view y;
  check(taper_call(standardize, arguments, 2, &result));
  check(taper_value_to_tensor(result, &y));
  for (int64_t row = 0; row < y.sizes[0]; ++row) {
    for (int64_t column = 0; column < y.sizes[1]; ++column) {
      printf("%6.3f ", ((const float*)y.data)[row * y.strides[0] + column * y.strides[1]]);
    }
    putchar('\n');
  }

  taper_value_free(result);
  taper_value_free(arguments[0]);
  taper_value_free(arguments[1]);
  taper_function_free(standardize);
  taper_module_free(module);
  return 0;
}
