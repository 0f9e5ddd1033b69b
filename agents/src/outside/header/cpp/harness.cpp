// Reads turns as native ints, and answers each with a line. It must compile as C++98.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#define NULL_DEVICE "NUL"
#else
#include <unistd.h>
#define NULL_DEVICE "/dev/null"
#endif

#include "interface.h"

static FILE *requests, *answers;

static void receive(void *place, size_t size, size_t count) {
    if (fread(place, size, count, requests) != count) exit(0);
}

static int number() {
    int value;
    receive(&value, sizeof value, 1);
    return value;
}

// Reads a list into `places`, and returns its length.
static int points(point *places, int capacity) {
    int count = number();
    if (count > capacity) {
        fputs("the position does not fit the arrays of the interface\n", stderr);
        exit(1);
    }
    receive(places, sizeof(point), count);
    return count;
}

// Reads the items that were dealt, then those still on the board, whose number it returns.
static int items(GamePanel &game, point *dealt, int capacity, int mark) {
    points(dealt, capacity);
    point left[20];
    int count = points(left, capacity);
    for (int i = 0; i < count; i++) game.panel[left[i].x][left[i].y] = mark;
    return count;
}

// Runs before the bot's static initialisers, which may already print, read or call rand().
__attribute__((constructor(101))) static void take_channel() {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
#endif
    requests = fdopen(dup(0), "rb");
    answers = fdopen(dup(1), "wb");
    if (!requests || !answers || !freopen(NULL_DEVICE, "r", stdin) || dup2(2, 1) < 0) exit(1);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    srand(number());
}

static int play_turn() {
    // A bot may write to its arguments, so each turn starts from zero.
    static point snake[5][100];
    static GamePanel game;
    int length[5] = {0}, direction[5] = {0};
    memset(snake, 0, sizeof snake);
    memset(&game, 0, sizeof game);

    int mover = number();
    game.n = number();
    game.m = number();
    game.success_num = number();
    game.totalfoodnum = number();
    game.speedowner = number();
    game.step_speed = number();
    game.stage = number();
    for (int seat = 0; seat < 2; seat++) {
        direction[seat] = number();
        game.obliqueowner[seat] = number();
        length[seat] = points(snake[seat] + 1, 99);
    }
    game.currentfoodnum = items(game, game.food, 20, 1);
    game.wallnum = items(game, game.wall, 20, 2);
    game.speednum = items(game, &game.speedprops, 1, 3);
    game.obliquenum = items(game, game.obliqueprops, 2, 4);
    return snake_arena_move(snake, length, direction, mover, game);
}

int main() {
    fputs("ready\n", answers);
    for (;;) {
        fflush(stdout);
        fflush(answers);
        fprintf(answers, "%d\n", play_turn());
    }
}
