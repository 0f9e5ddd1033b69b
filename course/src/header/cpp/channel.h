// How a harness is sent turns, as native ints, and where it answers. It must compile as C++98.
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

// Visual Studio's generator.
static unsigned random_state;

int snake_arena_rand() {
    random_state = random_state * 214013 + 2531011;
    return random_state >> 16 & 0x7fff;
}

void snake_arena_srand(unsigned seed) {
    random_state = seed;
    srand(seed);
}

// Runs before the bot's static initialisers, which may already print, read or call rand().
#ifdef _MSC_VER
#pragma init_seg(lib)
static void take_channel();
static int is_taken = (take_channel(), 1);
#else
__attribute__((constructor(101)))
#endif
static void take_channel() {
#ifdef _WIN32
    _setmode(0, _O_BINARY);
#endif
    requests = fdopen(dup(0), "rb");
    answers = fdopen(dup(1), "wb");
    if (!requests || !answers || !freopen(NULL_DEVICE, "r", stdin) || dup2(2, 1) < 0) exit(1);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    // Whatever fails after this answer is the bot's doing.
    number();
    fputs("ready\n", answers);
    fflush(answers);
    snake_arena_srand(number());
}

// The arguments of machine_move.
struct Turn {
    point snake[5][100];
    int length[5], direction[5], mover;
    GamePanel game;
};

static Turn &read_turn() {
    // A bot may write to its arguments, so each turn starts from zero.
    static Turn turn;
    memset(&turn, 0, sizeof turn);
    GamePanel &game = turn.game;

    turn.mover = number();
    game.n = number();
    game.m = number();
    game.success_num = number();
    game.totalfoodnum = number();
    game.speedowner = number();
    game.step_speed = number();
    game.stage = number();
    for (int seat = 0; seat < 2; seat++) {
        turn.direction[seat] = number();
        game.obliqueowner[seat] = number();
        turn.length[seat] = points(turn.snake[seat] + 1, 99);
    }
    game.currentfoodnum = items(game, game.food, 20, 1);
    game.wallnum = items(game, game.wall, 20, 2);
    game.speednum = items(game, &game.speedprops, 1, 3);
    game.obliquenum = items(game, game.obliqueprops, 2, 4);
    return turn;
}

static int play(Turn &turn) {
    return snake_arena_move(turn.snake, turn.length, turn.direction, turn.mover, turn.game);
}
