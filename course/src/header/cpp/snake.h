// A portable stand-in for the course's snake.h. It must compile as C++98.
#ifndef SNAKE_ARENA_SNAKE_H
#define SNAKE_ARENA_SNAKE_H

// What the course includes, and what that brings along in Visual Studio.
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iostream>
#include <limits>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <utility>

#include "interface.h"

using namespace std;

// Bots lean on the range of Visual Studio's rand(), and on the rate of its clock().
inline clock_t snake_arena_clock() { return (clock_t)(clock() * 1000.0 / CLOCKS_PER_SEC); }
inline long long snake_arena_microseconds() { return (long long)(clock() * 1e6 / CLOCKS_PER_SEC); }

namespace std {
using ::snake_arena_clock;
using ::snake_arena_rand;
using ::snake_arena_srand;
}

#undef CLOCKS_PER_SEC
#undef RAND_MAX
#define CLOCKS_PER_SEC ((clock_t)1000)
#define RAND_MAX 0x7fff
#define clock snake_arena_clock
#define rand snake_arena_rand
#define srand snake_arena_srand

#define MEM(a, b) memset((a), (b), sizeof(a))

inline int brand() {
    int high = rand(), middle = rand();
    return high << 16 | middle << 1 | (rand() & 1);
}

#ifndef SNAKE_ARENA_NO_HELPERS
#include "conio-shim.h"
#include "windows-shim.h"

#define maxiterationtime 200

// The game's seed has been given to srand() already, so that games repeat.
inline void bsrand() {}
inline void cls() {}
inline void GOTO(int, int) {}
inline void setcolor(int) {}
inline void HideCursor() {}
#endif

#if defined(SNAKE_ARENA_AS_COURSE)
inline void retr() { exit(0); }
#include "visual-studio.h"
#elif defined(SNAKE_ARENA_AS_UNIX)
#define retr return
#endif

// Bots give their globals names that the C library has taken on Unix.
#define j0 j0_
#define j1 j1_
#define jn jn_
#define y0 y0_
#define y1 y1_
#define yn yn_
#define dup dup_
#define dup2 dup2_
#define gamma gamma_
#define index index_
#define select select_
// A bot that was written on Unix may mean the library's.
#if defined(SNAKE_ARENA_AS_COURSE) || __cplusplus < 201103L
#define random random_
#endif

#ifndef _WIN32
#define __int64 long long
#endif

#endif
