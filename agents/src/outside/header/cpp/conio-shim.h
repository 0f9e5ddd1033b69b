// <conio.h> for a bot with no keyboard: every wait for a key gets Enter at once.
#ifndef SNAKE_ARENA_CONIO_H
#define SNAKE_ARENA_CONIO_H

inline int getch() { return '\r'; }
inline int _getch() { return '\r'; }
inline int getche() { return '\r'; }
inline int _getche() { return '\r'; }
inline int kbhit() { return 0; }
inline int _kbhit() { return 0; }

#endif
