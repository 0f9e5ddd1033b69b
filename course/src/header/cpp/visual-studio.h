// The rest of what Visual Studio gives an entry, and takes from it. A header that cannot bear this
// is compiled again without.

typedef unsigned char byte, boolean, BOOLEAN, UCHAR, UINT8, *LPBYTE, *PBYTE;
typedef signed char INT8;
typedef short INT16;
typedef unsigned short USHORT, UINT16;
typedef int INT32, LONG32, HRESULT;
typedef unsigned int UINT32, ULONG32, DWORD32, COLORREF;
typedef long long INT64, LONG64;
typedef unsigned long long UINT64, ULONG64, DWORD64, DWORDLONG;
typedef float FLOAT;
typedef double DOUBLE;
typedef wchar_t WCHAR;
typedef char *LPSTR, *PSTR;
typedef void *PVOID, *LPVOID;
typedef size_t SIZE_T, UINT_PTR, ULONG_PTR, DWORD_PTR;
typedef ptrdiff_t INT_PTR, LONG_PTR;

typedef struct tagPOINT {
    LONG x, y;
} POINT, *PPOINT, *LPPOINT;

typedef struct tagSIZE {
    LONG cx, cy;
} SIZE;

typedef struct tagRECT {
    LONG left, top, right, bottom;
} RECT, *PRECT, *LPRECT;

#define CopyMemory memcpy
#define MoveMemory memmove
#define FillMemory(place, size, value) memset((place), (value), (size))
#define ARRAYSIZE(array) (sizeof(array) / sizeof((array)[0]))
#define LOBYTE(value) ((BYTE)(value))
#define HIBYTE(value) ((BYTE)((value) >> 8))
#define LOWORD(value) ((WORD)(value))
#define HIWORD(value) ((WORD)((value) >> 16))
#define MAKEWORD(low, high) ((WORD)(LOBYTE(low) | LOBYTE(high) << 8))
#define MAKELONG(low, high) ((LONG)(LOWORD(low) | (DWORD)LOWORD(high) << 16))
#define RGB(red, green, blue) ((COLORREF)(MAKEWORD(red, green) | LOBYTE(blue) << 16))
#define UNREFERENCED_PARAMETER(name) (void)(name)

// Microsoft's own C library, which MinGW has too.
#ifndef _WIN32
typedef int errno_t;

#define __int8 char
#define __int16 short
#define __int32 int
#define __cdecl
#define __fastcall
#define __stdcall
#define __declspec(what)
#define __forceinline inline
#define __max(a, b) (((a) > (b)) ? (a) : (b))
#define __min(a, b) (((a) < (b)) ? (a) : (b))
#define _countof ARRAYSIZE
#define _I64_MAX LLONG_MAX
#define _I64_MIN LLONG_MIN
#define _abs64 llabs
#define _alloca __builtin_alloca
#define _atoi64 atoll
#define _finite isfinite
#define _hypot hypot
#define _isnan isnan
#define _itoa itoa
#define _sleep Sleep
#define _snprintf snprintf
#define _strdup strdup
#define _stricmp strcasecmp
#define _strnicmp strncasecmp
#define _strrev strrev
#define stricmp strcasecmp
#define strnicmp strncasecmp
#define fprintf_s fprintf
#define fscanf_s fscanf
#define printf_s printf
#define scanf_s scanf
#define sscanf_s sscanf

inline char *strrev(char *text) {
    for (size_t i = 0, size = strlen(text); i < size / 2; i++) swap(text[i], text[size - 1 - i]);
    return text;
}

inline char *itoa(int value, char *text, int base) {
    bool has_sign = base == 10 && value < 0;
    unsigned left = has_sign ? -(unsigned)value : value;
    char *end = text;
    do *end++ = "0123456789abcdefghijklmnopqrstuvwxyz"[left % base];
    while (left /= base);
    strcpy(end, has_sign ? "-" : "");
    return strrev(text);
}

inline int fopen_s(FILE **file, const char *name, const char *mode) {
    return !(*file = fopen(name, mode));
}

inline int memcpy_s(void *to, size_t, const void *from, size_t size) { return !memcpy(to, from, size); }
inline int memmove_s(void *to, size_t, const void *from, size_t size) { return !memmove(to, from, size); }
inline int strcat_s(char *to, const char *from) { return !strcat(to, from); }
inline int strcat_s(char *to, size_t, const char *from) { return !strcat(to, from); }
inline int strcpy_s(char *to, const char *from) { return !strcpy(to, from); }
inline int strcpy_s(char *to, size_t, const char *from) { return !strcpy(to, from); }

inline int sprintf_s(char *to, size_t size, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int written = vsnprintf(to, size, format, values);
    va_end(values);
    return written;
}

template <size_t size> int sprintf_s(char (&to)[size], const char *format, ...) {
    va_list values;
    va_start(values, format);
    int written = vsnprintf(to, size, format, values);
    va_end(values);
    return written;
}
#endif

// Names that only Unix has taken.
#undef linux
#undef unix
#undef BIG_ENDIAN
#undef LINE_MAX
#undef LITTLE_ENDIAN
#undef MAXFLOAT
#undef MAX_INPUT
#undef NAME_MAX
#undef PATH_MAX
#define clone clone_
#define ffs ffs_
#define id_t id_t_
#define key_t key_t_
#define rindex rindex_
#define uint uint_
#define ulong ulong_
#define ushort ushort_

// The detour lets a global variable be called max, which would clash with GCC's std::max.
#define max max_
#define min min_
#define max_(a, b) (((a) > (b)) ? (a) : (b))
#define min_(a, b) (((a) < (b)) ? (a) : (b))

#include "windows-macros.h"
