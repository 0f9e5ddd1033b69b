// Answers each turn with the bot's move, on a line.
#include "channel.h"

int main() {
    fputs("ready\n", answers);
    for (;;) {
        fflush(stdout);
        fflush(answers);
        fprintf(answers, "%d\n", play(read_turn()));
    }
}
