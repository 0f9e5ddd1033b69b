// Stands in for bot.cpp, to tell a broken compiler from a broken header.
#include "snake.h"

int snake_arena_move(snake_arena_snake *, int *, int *, int, GamePanel &) { return 0; }
bool snake_arena_check(snake_arena_snake *, int *, int, GamePanel &, int) { return false; }
