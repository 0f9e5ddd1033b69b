// <conio.h> for a bot with no keyboard: every wait for a key gets Enter at once.
#ifndef SNAKE_ARENA_CONIO_H
#define SNAKE_ARENA_CONIO_H

#include <stdio.h>

inline int getch() { return '\r'; }
inline int _getch() { return '\r'; }
inline int getche() { return '\r'; }
inline int _getche() { return '\r'; }
inline int kbhit() { return 0; }
inline int _kbhit() { return 0; }
inline int ungetch(int key) { return key; }
inline int _ungetch(int key) { return key; }
inline int putch(int letter) { return putchar(letter); }
inline int _putch(int letter) { return putchar(letter); }
inline int _cputs(const char *text) { return fputs(text, stdout) < 0; }
#define _cprintf printf
#define cprintf printf

#endif
