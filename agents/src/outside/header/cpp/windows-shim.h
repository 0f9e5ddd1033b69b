// The little of <windows.h> that bots use. Nobody watches their console, so pausing and drawing
// do nothing.
#ifndef SNAKE_ARENA_WINDOWS_H
#define SNAKE_ARENA_WINDOWS_H

#include <ctype.h>
#include <string.h>
#include <time.h>

typedef int BOOL;
typedef unsigned char BYTE;
typedef short SHORT;
typedef unsigned short WORD;
typedef unsigned int UINT, DWORD;
typedef void *HANDLE;

struct COORD {
    SHORT X, Y;
};

#define TRUE 1
#define FALSE 0
#define STD_OUTPUT_HANDLE ((DWORD)-11)
#define FOREGROUND_BLUE 1
#define FOREGROUND_GREEN 2
#define FOREGROUND_RED 4
#define FOREGROUND_INTENSITY 8
#define ZeroMemory(place, size) memset((place), 0, (size))

inline void Sleep(DWORD) {}
inline BOOL Beep(DWORD, DWORD) { return TRUE; }
inline HANDLE GetStdHandle(DWORD) { return 0; }
inline BOOL SetConsoleCursorPosition(HANDLE, COORD) { return TRUE; }
inline BOOL SetConsoleTextAttribute(HANDLE, WORD) { return TRUE; }
inline DWORD GetTickCount() { return (DWORD)(clock() * 1000.0 / CLOCKS_PER_SEC); }

#endif
