// The process in which a launcher runs. kerf has it load the libraries and call the launcher.
#include "remote.h"

static void next_step(void) { kerf_call("kerf_next_step", (const kerf_word[KERF_WORDS]){0}); }

int main(void) {
  kerf_call("kerf_start", (const kerf_word[KERF_WORDS]){(kerf_word)&next_step});
  fflush(NULL);
  _exit(EXIT_SUCCESS);  // the source's destructors have nothing to add
}
