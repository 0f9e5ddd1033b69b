// A bot for the course's interface: the safe straight move that ends nearest to a food.
//
//     snake-arena eval examples/bots/machine25.h --vs greedy

#include "snake.h"

// x is the row and y is twice the column, so a step sideways changes y by 2.
const point STEPS[4] = {{1, 0}, {0, 2}, {0, -2}, {-1, 0}};

point step_from(point from, int direction) {
    point to = {from.x + STEPS[direction].x, from.y + STEPS[direction].y};
    return to;
}

bool check25(point snake[5][100], int len[5], int t, GamePanel gp, int direction) {
    point to = step_from(snake[t][1], direction);
    if (to.x < 1 || to.x > gp.n || to.y < 2 || to.y > gp.m) return false;
    for (int seat = 0; seat < 2; seat++) {
        // A snake may follow its own tail.
        int last = seat == t ? len[seat] - 1 : len[seat];
        for (int i = 1; i <= last; i++) {
            if (snake[seat][i].x == to.x && snake[seat][i].y == to.y) return false;
        }
    }
    return gp.panel[to.x][to.y] != 2;
}

int machine_move25(point snake[5][100], int len[5], int direct[5], int t, GamePanel gp) {
    int best = direct[t], least = 1000;
    for (int direction = 0; direction < 4; direction++) {
        if (!check25(snake, len, t, gp, direction)) continue;
        if (least == 1000) best = direction;
        point to = step_from(snake[t][1], direction);
        for (int i = 0; i < gp.totalfoodnum; i++) {
            point food = gp.food[i];
            int distance = abs(food.x - to.x) + abs(food.y - to.y) / 2;
            // Eaten food keeps its place in the list, so ask the panel.
            if (gp.panel[food.x][food.y] == 1 && distance < least) {
                best = direction;
                least = distance;
            }
        }
    }
    return best;
}
