// Answers a question about each turn with a line: the answer, and the microseconds that it took.
#include <time.h>

#include "channel.h"

enum Question { MOVE, MOVE_IN_FIRST_VERSION, SURVIVABLE };

// A bit for each direction. The course never asks about a diagonal without a star.
static int survivable(const Turn &turn) {
    int bits = 0, directions = turn.game.obliqueowner[turn.mover] ? 8 : 4;
    for (int direction = 0; direction < directions; direction++) {
        static Turn copy;
        copy = turn;
        if (snake_arena_check(copy.snake, copy.length, copy.mover, copy.game, direction)) {
            bits |= 1 << direction;
        }
    }
    return bits;
}

int main() {
    fputs("ready\n", answers);
    for (;;) {
        fflush(NULL);
        int question = number();
        Turn &turn = read_turn();
        if (question == MOVE_IN_FIRST_VERSION) turn.game.wallnum = 20;
        clock_t start = clock();
        int answer = question == SURVIVABLE ? survivable(turn) : play(turn);
        double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
        fflush(stdout);
        fprintf(answers, "%d %.0f\n", answer, 1e6 * seconds);
    }
}
