// oneDNN's API, from a copy that is opened on first use and kept apart from any that the host has.
// Include this in place of oneDNN's own headers.
#pragma once

#include <dnnl.h>
#include <dnnl_debug.h>

namespace taper::routines {

/// The function that oneDNN itself means by the name. Throws if the library cannot be opened.
void* find_in_onednn(const char* name);

/// Keeps oneDNN on the thread that calls it, and then restores that thread's OpenMP setting.
class WithoutOpenmp {
 public:
  WithoutOpenmp();
  WithoutOpenmp(const WithoutOpenmp&) = delete;
  WithoutOpenmp& operator=(const WithoutOpenmp&) = delete;
  ~WithoutOpenmp();

 private:
  int previous_;
};

}  // namespace taper::routines

#define TAPER_ONEDNN(name)                                                             \
  ([] {                                                                                \
    static const auto function =                                                       \
        reinterpret_cast<decltype(&::name)>(::taper::routines::find_in_onednn(#name)); \
    return function;                                                                   \
  }())

// What Taper calls, mostly through the inline wrappers in <dnnl.hpp>. Calling any other function
// would link the library after all, which the test of an install notices.
#define dnnl_dilated_convolution_forward_desc_init \
  TAPER_ONEDNN(dnnl_dilated_convolution_forward_desc_init)
#define dnnl_dilated_deconvolution_forward_desc_init \
  TAPER_ONEDNN(dnnl_dilated_deconvolution_forward_desc_init)
#define dnnl_engine_create TAPER_ONEDNN(dnnl_engine_create)
#define dnnl_engine_destroy TAPER_ONEDNN(dnnl_engine_destroy)
#define dnnl_matmul_desc_init TAPER_ONEDNN(dnnl_matmul_desc_init)
#define dnnl_memory_create TAPER_ONEDNN(dnnl_memory_create)
#define dnnl_memory_desc_equal TAPER_ONEDNN(dnnl_memory_desc_equal)
#define dnnl_memory_desc_get_size TAPER_ONEDNN(dnnl_memory_desc_get_size)
#define dnnl_memory_desc_init_by_strides TAPER_ONEDNN(dnnl_memory_desc_init_by_strides)
#define dnnl_memory_desc_init_by_tag TAPER_ONEDNN(dnnl_memory_desc_init_by_tag)
#define dnnl_memory_destroy TAPER_ONEDNN(dnnl_memory_destroy)
#define dnnl_primitive_attr_create TAPER_ONEDNN(dnnl_primitive_attr_create)
#define dnnl_primitive_attr_destroy TAPER_ONEDNN(dnnl_primitive_attr_destroy)
#define dnnl_primitive_attr_set_scratchpad_mode \
  TAPER_ONEDNN(dnnl_primitive_attr_set_scratchpad_mode)
#define dnnl_primitive_create TAPER_ONEDNN(dnnl_primitive_create)
#define dnnl_primitive_desc_destroy TAPER_ONEDNN(dnnl_primitive_desc_destroy)
#define dnnl_primitive_desc_iterator_create TAPER_ONEDNN(dnnl_primitive_desc_iterator_create)
#define dnnl_primitive_desc_iterator_destroy TAPER_ONEDNN(dnnl_primitive_desc_iterator_destroy)
#define dnnl_primitive_desc_iterator_fetch TAPER_ONEDNN(dnnl_primitive_desc_iterator_fetch)
#define dnnl_primitive_desc_query_md TAPER_ONEDNN(dnnl_primitive_desc_query_md)
#define dnnl_primitive_destroy TAPER_ONEDNN(dnnl_primitive_destroy)
#define dnnl_primitive_execute TAPER_ONEDNN(dnnl_primitive_execute)
#define dnnl_reorder_primitive_desc_create TAPER_ONEDNN(dnnl_reorder_primitive_desc_create)
#define dnnl_sgemm TAPER_ONEDNN(dnnl_sgemm)
#define dnnl_status2str TAPER_ONEDNN(dnnl_status2str)
#define dnnl_stream_create TAPER_ONEDNN(dnnl_stream_create)
#define dnnl_stream_destroy TAPER_ONEDNN(dnnl_stream_destroy)

#include <dnnl.hpp>
