// The course's types, and the functions by which a harness reaches a bot.
#ifndef SNAKE_ARENA_INTERFACE_H
#define SNAKE_ARENA_INTERFACE_H

// x is the row, and y is twice the column.
struct point {
    int x, y;
};

struct GamePanel {
    int n, m;
    int success_num;
    int totalfoodnum, currentfoodnum;
    point food[20];
    int wallnum;
    point wall[20];
    int speednum;
    point speedprops;
    int speedowner, step_speed;
    int obliquenum;
    point obliqueprops[2];
    int obliqueowner[5];
    int panel[50][100];
    int stage;
};

// These names are long so that none of a bot's macros can touch them.
typedef int snake_arena_int;
typedef point snake_arena_snake[100];
typedef GamePanel snake_arena_panel;

int snake_arena_rand();
void snake_arena_srand(unsigned);
int snake_arena_move(snake_arena_snake *, int *, int *, int, GamePanel &);
bool snake_arena_check(snake_arena_snake *, int *, int, GamePanel &, int);

#endif
