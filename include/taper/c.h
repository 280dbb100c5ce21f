/* Taper for C11, and for whatever calls C. It works with the full library and with the runtime.
 *
 * A function that can fail gives a status, and writes its last parameter only on success. Free each
 * handle that you are given. Handles keep alive what they need, so they may be freed in any order.
 * Many threads may use one at once. */
#pragma once

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "taper/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct taper_module taper_module;
typedef struct taper_function taper_function;
typedef struct taper_value taper_value;
struct DLManagedTensorVersioned;

/* As `taper::ErrorKind`. Later releases may add more. */
typedef enum taper_status {
  TAPER_OK,
  TAPER_COMPILE_ERROR,
  TAPER_RUNTIME_ERROR,
  TAPER_UNSUPPORTED,
  TAPER_INPUT_ERROR,
  TAPER_RESOURCE_ERROR
} taper_status;

/* The report of this thread's latest failure. It is valid until the next. */
TAPER_API const char* taper_last_error(void);

/* For `taper_options::backend`. */
enum { TAPER_CPU, TAPER_REFERENCE, TAPER_CUDA };

/* As `taper::Options`. Zeros are the defaults, and so is a null pointer in its place. */
typedef struct taper_options {
  int32_t backend;
  int32_t threads;
  const char* cache_directory;
} taper_options;

/* As those of `taper::Library`. The runtime loads only bundles. */
TAPER_API taper_status taper_compile(const char* source, const taper_options* options,
                                     taper_module** module);
TAPER_API taper_status taper_load(const char* path, const taper_options* options,
                                  taper_module** module);
TAPER_API taper_status taper_load_from_memory(const void* bytes, size_t size,
                                              const taper_options* options, taper_module** module);
TAPER_API void taper_module_free(taper_module* module);

/* A null name asks for the default function. */
TAPER_API taper_status taper_module_function(const taper_module* module, const char* name,
                                             taper_function** function);
/* As `taper::Function::with_gradients`. `output` may be null. */
TAPER_API taper_status taper_function_with_gradients(const taper_function* function,
                                                     const char* const* names, size_t count,
                                                     const taper_value* output,
                                                     taper_function** result);
TAPER_API taper_status taper_call(const taper_function* function, taper_value* const* arguments,
                                  size_t count, taper_value** result);
TAPER_API void taper_function_free(taper_function* function);

/* What `taper_value_kind` gives. */
enum {
  TAPER_NONE,
  TAPER_BOOL,
  TAPER_INT,
  TAPER_FLOAT,
  TAPER_COMPLEX,
  TAPER_DEVICE,
  TAPER_STRING,
  TAPER_TENSOR,
  TAPER_LIST,
  TAPER_TUPLE,
  TAPER_DICT,
  TAPER_OBJECT
};

TAPER_API taper_status taper_none(taper_value** value);
TAPER_API taper_status taper_bool(bool flag, taper_value** value);
TAPER_API taper_status taper_int(int64_t number, taper_value** value);
TAPER_API taper_status taper_float(double number, taper_value** value);
TAPER_API taper_status taper_string(const char* text, size_t size, taper_value** value);
TAPER_API taper_status taper_list(taper_value* const* items, size_t count, taper_value** value);
TAPER_API taper_status taper_tuple(taper_value* const* items, size_t count, taper_value** value);
TAPER_API taper_status taper_dict(taper_value* const* keys, taper_value* const* items, size_t count,
                                  taper_value** value);
TAPER_API void taper_value_free(taper_value* value);

TAPER_API int32_t taper_value_kind(const taper_value* value);
/* Numbers widen from bool to int to float. The text is valid while the value lives. */
TAPER_API taper_status taper_value_to_int(const taper_value* value, int64_t* number);
TAPER_API taper_status taper_value_to_float(const taper_value* value, double* number);
TAPER_API taper_status taper_value_to_string(const taper_value* value, size_t* size,
                                             const char** text);
/* For a list, a tuple or a dict. A dict's items are tuples of a key and a value, in order. */
TAPER_API taper_status taper_value_length(const taper_value* value, size_t* length);
TAPER_API taper_status taper_value_item(const taper_value* value, size_t index, taper_value** item);

/* For `taper_tensor_view::dtype`. */
enum {
  TAPER_UINT8,
  TAPER_INT8,
  TAPER_INT16,
  TAPER_INT32,
  TAPER_INT64,
  TAPER_FLOAT16,
  TAPER_FLOAT32,
  TAPER_FLOAT64,
  TAPER_COMPLEX64 = 9,
  TAPER_COMPLEX128,
  TAPER_BOOL8,
  TAPER_BFLOAT16 = 15
};

typedef struct taper_tensor_view {
  void* data;
  int32_t dtype;
  int32_t rank;
  const int64_t* sizes;
  const int64_t* strides; /* In elements. Null means row-major. */
  bool is_read_only;
  bool is_on_gpu;
} taper_tensor_view;

/* Views the caller's memory, which must outlive the tensor and any result that views it. */
TAPER_API taper_status taper_tensor(const taper_tensor_view* view, taper_value** value);
/* The pointers are valid while the value lives. */
TAPER_API taper_status taper_value_to_tensor(const taper_value* value, taper_tensor_view* view);
/* The tensor in row-major order on the CPU, which is a copy if need be. */
TAPER_API taper_status taper_tensor_contiguous(const taper_value* value, taper_value** result);

/* As `taper::from_dlpack` and `taper::to_dlpack_versioned`. */
TAPER_API taper_status taper_tensor_from_dlpack(struct DLManagedTensorVersioned* managed,
                                                taper_value** value);
TAPER_API taper_status taper_tensor_to_dlpack(const taper_value* value,
                                              struct DLManagedTensorVersioned** managed);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */
