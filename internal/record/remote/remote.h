// The host code's end of the connection to kerf. remote.go describes the messages.
#ifndef KERF_REMOTE_H
#define KERF_REMOTE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef uint64_t kerf_word;
enum { KERF_WORDS = 12, KERF_SCRATCH_BYTES = 4096 };
enum { KERF_RETURN, KERF_READ, KERF_WRITE, KERF_INVOKE, KERF_EXIT };
typedef kerf_word (*kerf_function)(kerf_word, kerf_word, kerf_word, kerf_word, kerf_word, kerf_word,
                                   kerf_word, kerf_word, kerf_word, kerf_word, kerf_word, kerf_word);

static __thread int kerf_socket;
static __thread pid_t kerf_owner;  // of the socket, which a forked child must not share
static __thread kerf_word kerf_scratch[KERF_SCRATCH_BYTES / sizeof(kerf_word)];
static pthread_key_t kerf_closer;
static pthread_once_t kerf_closer_made = PTHREAD_ONCE_INIT;

static void kerf_move(int sending, void* data, size_t bytes) {
  for (char* at = (char*)data; bytes > 0;) {
    ssize_t moved = sending ? send(kerf_socket, at, bytes, MSG_NOSIGNAL) : recv(kerf_socket, at, bytes, 0);
    if (moved > 0) {
      at += moved;
      bytes -= (size_t)moved;
    } else if (moved < 0 && errno == EFAULT) {
      raise(SIGSEGV);  // as CUDA's own runtime would, given a bad host pointer
      _exit(EXIT_FAILURE);
    } else if (moved == 0 || errno != EINTR) {
      _exit(EXIT_FAILURE);  // kerf has gone
    }
  }
}

static void kerf_disconnect(void* unused) {
  (void)unused;
  close(kerf_socket);
  kerf_owner = 0;
}

static void kerf_make_closer(void) { pthread_key_create(&kerf_closer, kerf_disconnect); }

static void kerf_connect(void) {
  struct sockaddr_un address;
  const char* path = getenv("KERF_RECORDER");
  memset(&address, 0, sizeof address);
  address.sun_family = AF_UNIX;
  strncpy(address.sun_path, path ? path : "", sizeof address.sun_path - 1);
  kerf_socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(kerf_socket, (struct sockaddr*)&address, sizeof address) != 0) {
    perror("kerf: this program runs only under the kerf command that started it");
    _exit(EXIT_FAILURE);
  }
  kerf_owner = getpid();
  pthread_once(&kerf_closer_made, kerf_make_closer);
  pthread_setspecific(kerf_closer, &kerf_closer);
  kerf_word hello[] = {(kerf_word)kerf_owner, (kerf_word)kerf_scratch, (kerf_word)&dlopen, (kerf_word)&dlsym};
  kerf_move(1, hello, sizeof hello);
}

// kerf_call tells kerf of a call, does what kerf asks meanwhile, and returns kerf's result.
static kerf_word kerf_call(const char* name, const kerf_word args[KERF_WORDS]) {
  struct {
    kerf_word words[KERF_WORDS];
    char name[96];
  } message;
  int saved_errno = errno;
  if (kerf_owner != getpid()) kerf_connect();
  memcpy(message.words, args, sizeof message.words);
  strncpy(message.name, name, sizeof message.name - 1);
  message.name[sizeof message.name - 1] = 0;
  for (kerf_move(1, &message, sizeof message);;) {
    kerf_word command[2 + KERF_WORDS], *a = command + 2;
    kerf_move(0, command, sizeof command);
    switch (command[0]) {
      case KERF_RETURN:
        errno = saved_errno;
        return command[1];
      case KERF_READ:
        for (kerf_word i = 0; i < command[1]; i++) kerf_move(1, (void*)a[2 * i], a[2 * i + 1]);
        break;
      case KERF_WRITE:
        kerf_move(0, (void*)a[0], a[1]);
        break;
      case KERF_INVOKE:
        message.words[0] = ((kerf_function)command[1])(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
        message.name[0] = 0;
        kerf_move(1, &message, sizeof message);
        break;
      default:
        fflush(NULL);
        _exit(EXIT_FAILURE);
    }
  }
}

#endif
