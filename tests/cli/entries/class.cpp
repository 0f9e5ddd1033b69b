// Five entries in one program. For each position that it reads, it prints a line for each thing
// that class.rs compares.
#include "machine117.h"
#include "machine17.h"
#include "machine20201234.h"
#include "machine7.h"
#include "machine8.h"

static int number() {
    int value;
    if (scanf("%d", &value) != 1) exit(0);
    return value;
}

static void print(const Facts7 &facts) {
    for (int i = 0; i < facts.count; i++) printf("%d ", facts.numbers[i]);
}

int main() {
    for (;;) {
        point snake[5][100] = {{{0, 0}}};
        int len[5] = {0}, direct[5] = {0}, t = number();
        GamePanel gp = GamePanel();
        gp.n = 28;
        gp.m = 76;
        gp.success_num = 35;
        gp.wallnum = 20;
        gp.speedowner = number();
        gp.step_speed = number();
        for (int seat = 0; seat < 2; seat++) {
            direct[seat] = number();
            gp.obliqueowner[seat] = number();
            len[seat] = number();
            for (int i = 1; i <= len[seat]; i++) {
                snake[seat][i].x = number();
                snake[seat][i].y = number();
            }
        }
        for (int mark = 1; mark <= 4; mark++) {
            for (int left = number(); left > 0; left--) {
                int x = number(), y = number();
                gp.panel[x][y] = mark;
            }
        }

        printf("%d %d %d %d %d\n", machine_move7(snake, len, direct, t, gp),
               machine_move17(snake, len, direct, t, gp),
               machine_move117(snake, len, direct, t, gp),
               machine_move20201234(snake, len, direct, t, gp),
               machine_move8(snake, len, direct, t, gp));
        for (int direction = -1; direction <= 8; direction++) {
            if (check7(snake, len, t, gp, direction)) printf("%d ", direction);
        }
        printf("\n%d\n", memories7[t].idle);

        static Observation7 seen;
        Board7 board;
        read_board7(board, snake, len, t, gp);
        observe7(seen, board, memories7[t]);
        print(seen.facts);
        printf("\n");
        for (int i = 0; i < seen.token_count; i++) print(seen.tokens[i]);
        printf("\n");

        float planes[39 * AREA7] = {0};
        draw_planes7(planes, seen, board);
        for (int place = 0; place < 39 * AREA7; place++) {
            for (int left = (int)planes[place]; left > 0; left--) printf("%d ", place);
        }
        printf("\n");
    }
}
