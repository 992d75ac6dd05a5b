// Stands in for the headers whose device-side part NVRTC has built in.
#ifndef KERF_BUILTIN_H
#define KERF_BUILTIN_H
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
// GCC's other spellings of keywords, which nvcc knows and NVRTC does not.
#define __asm asm
#define __asm__ asm
#define __volatile volatile
#define __volatile__ volatile
#define __const const
#define __signed__ signed
#define __extension__
namespace std {
using ::abs; using ::clock_t; using ::free; using ::malloc; using ::memcpy; using ::memset; using ::printf;
using ::ptrdiff_t; using ::size_t;
using nullptr_t = decltype(nullptr);
}
#endif
