// A portable stand-in for the course's snake.h.
#ifndef SNAKE_ARENA_SNAKE_H
#define SNAKE_ARENA_SNAKE_H

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <math.h>
#include <time.h>

#include "interface.h"

using namespace std;

#define MEM(a, b) memset((a), (b), sizeof(a))

inline int brand() { return rand(); }

#ifndef SNAKE_ARENA_NO_HELPERS
#include "conio-shim.h"
#include "windows-shim.h"

#define maxiterationtime 200
#define retr return

// The game's seed has been given to srand() already, so that games repeat.
inline void bsrand() {}
inline void cls() {}
inline void GOTO(int, int) {}
inline void setcolor(int) {}
inline void HideCursor() {}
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
// A newer bot may mean the library's random(), so this waits for the second attempt, as C++98.
#if __cplusplus < 201103L
#define random random_
#endif

#ifndef _WIN32
#define __int64 long long
#endif

#endif
