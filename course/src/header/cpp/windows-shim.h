// What bots use of <windows.h>. Nobody watches their console or presses a key, so pausing and
// drawing do nothing. Timers show CPU time, which is what a bot is charged for.
#ifndef SNAKE_ARENA_WINDOWS_H
#define SNAKE_ARENA_WINDOWS_H

#include <ctype.h>
#include <stdio.h>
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
inline DWORD GetTickCount() { return (DWORD)clock(); }

#ifndef SNAKE_ARENA_NO_HELPERS
typedef char CHAR, TCHAR;
typedef const char *LPCSTR, *LPCTSTR;
typedef int INT, LONG;
typedef unsigned int ULONG, *LPDWORD;
typedef long long LONGLONG;
typedef unsigned long long ULONGLONG;
typedef void *HWND;

#define WINAPI
#define TEXT(text) text

// The console.
struct SMALL_RECT {
    SHORT Left, Top, Right, Bottom;
};

struct CONSOLE_CURSOR_INFO {
    DWORD dwSize;
    BOOL bVisible;
};

struct CONSOLE_SCREEN_BUFFER_INFO {
    COORD dwSize, dwCursorPosition;
    WORD wAttributes;
    SMALL_RECT srWindow;
    COORD dwMaximumWindowSize;
};

#define INVALID_HANDLE_VALUE ((HANDLE)-1)
#define STD_INPUT_HANDLE ((DWORD)-10)
#define STD_ERROR_HANDLE ((DWORD)-12)
#define BACKGROUND_BLUE 0x10
#define BACKGROUND_GREEN 0x20
#define BACKGROUND_RED 0x40
#define BACKGROUND_INTENSITY 0x80
#define MB_OK 0

inline BOOL GetConsoleCursorInfo(HANDLE, CONSOLE_CURSOR_INFO *info) {
    CONSOLE_CURSOR_INFO usual = {25, TRUE};
    *info = usual;
    return TRUE;
}

inline BOOL GetConsoleScreenBufferInfo(HANDLE, CONSOLE_SCREEN_BUFFER_INFO *info) {
    CONSOLE_SCREEN_BUFFER_INFO usual = {{80, 25}, {0, 0}, 7, {0, 0, 79, 24}, {80, 25}};
    *info = usual;
    return TRUE;
}

#define SNAKE_ARENA_IGNORE(name) \
    inline BOOL name(...) { return TRUE; }
SNAKE_ARENA_IGNORE(CloseHandle)
SNAKE_ARENA_IGNORE(FillConsoleOutputAttribute)
SNAKE_ARENA_IGNORE(FillConsoleOutputCharacter)
SNAKE_ARENA_IGNORE(FillConsoleOutputCharacterA)
SNAKE_ARENA_IGNORE(FlushConsoleInputBuffer)
SNAKE_ARENA_IGNORE(GetConsoleMode)
SNAKE_ARENA_IGNORE(MessageBeep)
SNAKE_ARENA_IGNORE(MessageBox)
SNAKE_ARENA_IGNORE(MessageBoxA)
SNAKE_ARENA_IGNORE(SetConsoleCP)
SNAKE_ARENA_IGNORE(SetConsoleCursorInfo)
SNAKE_ARENA_IGNORE(SetConsoleMode)
SNAKE_ARENA_IGNORE(SetConsoleOutputCP)
SNAKE_ARENA_IGNORE(SetConsoleScreenBufferSize)
SNAKE_ARENA_IGNORE(SetConsoleTitle)
SNAKE_ARENA_IGNORE(SetConsoleTitleA)
SNAKE_ARENA_IGNORE(SetConsoleWindowInfo)
SNAKE_ARENA_IGNORE(timeBeginPeriod)
SNAKE_ARENA_IGNORE(timeEndPeriod)
inline HWND GetConsoleWindow() { return 0; }

// The keyboard.
#define VK_BACK 0x08
#define VK_TAB 0x09
#define VK_RETURN 0x0D
#define VK_SHIFT 0x10
#define VK_CONTROL 0x11
#define VK_ESCAPE 0x1B
#define VK_SPACE 0x20
#define VK_LEFT 0x25
#define VK_UP 0x26
#define VK_RIGHT 0x27
#define VK_DOWN 0x28

inline SHORT GetAsyncKeyState(int) { return 0; }
inline SHORT GetKeyState(int) { return 0; }

// Time.
union LARGE_INTEGER {
    struct {
        DWORD LowPart;
        LONG HighPart;
    };
    LONGLONG QuadPart;
};

struct SYSTEMTIME {
    WORD wYear, wMonth, wDayOfWeek, wDay, wHour, wMinute, wSecond, wMilliseconds;
};

#ifndef CLK_TCK
#define CLK_TCK CLOCKS_PER_SEC
#endif

inline DWORD timeGetTime() { return GetTickCount(); }
inline ULONGLONG GetTickCount64() { return GetTickCount(); }

inline BOOL QueryPerformanceFrequency(LARGE_INTEGER *rate) {
    rate->QuadPart = 1000000;
    return TRUE;
}

inline BOOL QueryPerformanceCounter(LARGE_INTEGER *count) {
    count->QuadPart = snake_arena_microseconds();
    return TRUE;
}

inline void snake_arena_date(SYSTEMTIME *date, tm *(*split)(const time_t *)) {
    time_t now = time(NULL);
    const tm *parts = split(&now);
    date->wYear = parts->tm_year + 1900;
    date->wMonth = parts->tm_mon + 1;
    date->wDayOfWeek = parts->tm_wday;
    date->wDay = parts->tm_mday;
    date->wHour = parts->tm_hour;
    date->wMinute = parts->tm_min;
    date->wSecond = parts->tm_sec;
    date->wMilliseconds = GetTickCount() % 1000;
}

inline void GetLocalTime(SYSTEMTIME *date) { snake_arena_date(date, localtime); }
inline void GetSystemTime(SYSTEMTIME *date) { snake_arena_date(date, gmtime); }
#endif

#endif
