// The driver loads this library when CUDA_INJECTION64_PATH names it. It passes CUPTI's callbacks on to kerf.
#include "remote.h"

enum { DRIVER_DOMAIN = 1, PARAMETER_WORDS = 8 };

// The start of a CUpti_CallbackData.
struct driver_call {
  int exiting;
  const char* function;
  const void* parameters;
  const int* status;
};

static __thread int answering;  // kerf's own calls of the driver are not the host code's

static void callback(void* unused, int domain, uint32_t id, const void* data) {
  const struct driver_call* call = data;
  (void)unused;
  if (domain != DRIVER_DOMAIN) {
    kerf_call("kerf_resource", (const kerf_word[KERF_WORDS]){id, (kerf_word)data});
  } else if (!answering) {
    kerf_word words[KERF_WORDS] = {(kerf_word)call->exiting, call->exiting ? (kerf_word)*call->status : 0, (kerf_word)call->parameters};
    // The parameters lie on the stack, so reading past the last does no harm.
    if (call->parameters) memcpy(words + KERF_WORDS - PARAMETER_WORDS, call->parameters, PARAMETER_WORDS * sizeof(kerf_word));
    answering = 1;
    kerf_call(call->function, words);
    answering = 0;
  }
}

int InitializeInjection(void) { return (int)kerf_call("kerf_inject", (const kerf_word[KERF_WORDS]){(kerf_word)&callback}); }
